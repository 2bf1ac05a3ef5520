import math

import numpy as np
import pytest

from gaexp.papers import claims
from gaexp.papers.claims import Finding
from gaexp.reports import statistics
from gaexp.reports.bands import band
from gaexp.reports.contests import Contest, Run, Sample
from gaexp.reports.ranking import rank
from gaexp.tracking.reader import StoredRun


def run_of(errors=(1.0,), step=10, **metrics):
    errors = np.array(errors, float)
    history = {
        "best_fitness": 1 / (1 + errors),
        "best_error": errors,
        "best_normalised_error": errors,
        "evaluations": step * np.arange(1.0, len(errors) + 1),
    }
    metrics["evaluations"] = history["evaluations"][-1]
    return Run(StoredRun("id", "0", "FINISHED", 0, {}, metrics, {}), history)


def ranked(metric="test_rmse", **variants):
    samples = [
        Sample(label, [run_of(**{metric: value}) for value in values])
        for label, values in variants.items()
    ]
    return rank(Contest("problem", samples), metric)


def test_samples_that_do_not_overlap_get_the_exact_p():
    found = statistics.difference(np.arange(5), np.arange(5, 10))
    assert (found.a12, found.p) == (1, pytest.approx(2 / 252))
    assert statistics.least_p(5, 5) == pytest.approx(found.p)


def test_a12_counts_ties_as_half():
    # Of nine pairs, the first is lower in six, and two are equal.
    assert statistics.difference([1, 2, 3], [2, 3, 4]).a12 == pytest.approx(7 / 9)
    assert statistics.difference([1, 1], [1, 1]) == statistics.Difference(0.5, 1)


def test_holm_steps_down_and_never_falls():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm([0.2, 0.01], family=10) == pytest.approx([1, 0.1])


def test_the_interval_is_that_of_the_order_statistics():
    # A resampled median of 1..15 is at most k with the chance Binomial(15, k/15) >= 8: 0.3% for
    # k=3, 2.4% for 4 and 8.8% for 5.
    low, high = statistics.median_interval(np.arange(1.0, 16))
    assert low in (4, 5) and high in (11, 12)
    assert statistics.median_interval(np.array([1, 2, np.inf])) == (1, np.inf)
    assert np.isnan(statistics.median_interval(np.array([1.0]))).all()


def test_failed_runs_are_paid_for():
    runs = [run_of(errors, test_rmse=1) for errors in ([3, 0.1, 0.1], [3, 2, 1, 0.5], [3] * 5)]
    contest = Contest("problem", [Sample("a", runs)])
    (standing,) = rank(contest, target=0.5).standings
    assert (standing.successes, standing.expected_evaluations) == (2, (20 + 40 + 50) / 2)
    assert rank(contest, target=0).standings[0].expected_evaluations == math.inf
    assert rank(contest).target == 0.5  # the median run's best


@pytest.mark.parametrize(("variants", "trials"), [(2, 400), (5, 150), (35, 20)])
def test_variants_that_differ_only_in_seeds_are_seldom_called_different(
    variants, trials, monkeypatch
):
    monkeypatch.setattr(statistics, "RESAMPLES", 2)  # intervals play no part
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(trials):
        ranking = ranked(**{str(i): rng.lognormal(size=15) for i in range(variants)})
        alarms += any(test.p < 0.05 for test in ranking.differences.values())
    assert alarms <= 0.05 * trials + 2 * math.sqrt(0.05 * 0.95 * trials)


def test_the_verdict_names_the_winner():
    low, high = np.arange(1.0, 11), np.arange(21.0, 31)
    assert ranked(slow=high, quick=low).verdict.startswith(
        "“quick” wins, with median test RMSE 5.5 against 25.5 for “slow”. It is the better in 100%"
    )
    assert ranked("test_accuracy", worse=low, better=high).verdict.startswith("“better” wins")
    assert ranked(a=low, b=low + 0.5, c=high).verdict == (
        "These seeds cannot tell “a” (median test RMSE 5.5) from “b”. It beats “c”."
    )
    assert ranked(a=[1, 2, 3], b=[4, 5, 6]).verdict.endswith("raise repeats.")
    assert "nothing to compare" in ranked(a=[1]).verdict


def test_equal_medians_are_ordered_as_the_test_sees_them():
    ranking = ranked(worse=[1] * 16 + [2] * 14, better=[0] * 14 + [1] * 16)
    assert ranking.verdict.startswith("“better” wins")


def test_a_run_without_a_finite_metric_counts_as_the_worst():
    sample = Sample("a", [run_of(test_rmse=1), run_of(), run_of()])
    assert sample.median("test_rmse") == math.inf


def test_a_stopped_run_keeps_its_value_and_gaps_are_skipped():
    sample = Sample("a", [run_of([4, 0]), run_of([6, np.nan, 4, 2], step=5)])
    assert band(sample, "best_error", "generation").median.tolist() == [5, 0, 2, 1]
    by_work = band(sample, "best_error", "evaluations")
    assert by_work.x.tolist() == [5, 10, 15, 20]
    assert by_work.median.tolist() == [6, 4, 4, 1]


def test_the_kept_error_is_the_best_so_far():
    assert run_of([5, 3, np.nan, 4, 1]).series("kept_error").tolist() == [5, 3, 3, 3, 1]


def test_claims_are_graded_by_their_rules():
    grades = [Finding.HOLDS, Finding.PARTLY, Finding.FAILS]
    assert [claims.of_all(cases) for cases in ([1, 1], [1, 0], [0, 0])] == grades
    assert [claims.near(ratio, 50, 100) for ratio in (30, 3, np.nan)] == grades
    values = np.arange(10.0)
    tested = [claims.lower("", "", "", values, values + shift) for shift in (10, 1, -10)]
    assert [claim.finding for claim in tested] == grades
