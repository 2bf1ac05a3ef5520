import math
import re

import numpy as np
import pytest
from rich.text import Text
from scipy import stats

from gaexp.papers import claims
from gaexp.papers.claims import Grade
from gaexp.reports import statistics
from gaexp.reports.bands import band
from gaexp.reports.comparisons import Comparison, Run, Sample
from gaexp.reports.figures.finals import heat_map
from gaexp.reports.page import Table
from gaexp.reports.ranking import rank
from gaexp.reports.scores import Scores
from gaexp.reports.successes import Target
from gaexp.reports.terminal import print_table
from gaexp.reports.verdicts import remarks, verdict
from gaexp.tracking.runs import StoredRun
from gaexp.tracking.upgrading import final_metrics


def run_of(errors=(1.0,), step=10, **metrics):
    errors = np.array(errors, float)
    history = {
        "best_objective": errors,
        "best_error": errors,
        "best_normalised_error": errors,
        "evaluations": step * np.arange(1.0, len(errors) + 1),
    }
    metrics["evaluations"] = history["evaluations"][-1]
    return Run(StoredRun("id", "0", "FINISHED", 0, {}, metrics, {}), history)


def ranked(metric="test_rmse", **variants):
    samples = [
        Scores(label, [{metric: value, "evaluations": 100} for value in values])
        for label, values in variants.items()
    ]
    return rank(samples, metric)


def test_samples_that_do_not_overlap_get_the_exact_p():
    found = statistics.difference(np.arange(5), np.arange(5, 10))
    assert (found.a12, found.p) == (1, pytest.approx(2 / 252))
    assert statistics.least_p(5, 5) == pytest.approx(found.p)


@pytest.mark.parametrize("sizes", [(3, 3), (2, 7), (6, 4), (5, 5)])
@pytest.mark.parametrize("levels", [2, 3, 1000])
def test_p_is_that_of_trying_every_permutation(sizes, levels):
    rng = np.random.default_rng(levels)
    for _ in range(3):
        first, second = (rng.integers(levels, size=size) for size in sizes)
        every = stats.PermutationMethod(n_resamples=np.inf)
        expected = stats.mannwhitneyu(first, second, method=every).pvalue
        assert statistics.difference(first, second).p == pytest.approx(expected)


def test_three_seeds_cannot_win_on_ties():
    assert statistics.difference([0, 0, 0], [1, 1, 1]).p == pytest.approx(0.1)


def test_many_seeds_with_two_outcomes_get_fishers_exact_test():
    # Here the normal approximation gives 0.045.
    expected = stats.fisher_exact([[0, 600], [4, 596]]).pvalue
    found = statistics.difference(np.zeros(600), np.arange(600) < 4)
    assert found.p == pytest.approx(expected)


def test_many_distinct_values_get_the_normal_approximation():
    first, second = np.random.default_rng(0).normal(size=(2, 300))
    expected = stats.mannwhitneyu(first, second).pvalue
    assert statistics.difference(first, second).p == pytest.approx(expected)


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
    sample = Sample.of("a", runs)
    target = Target.of(Comparison("problem", [sample]))
    assert target.error == 0.5  # the median run's best
    assert target.success_rate(sample) == 2 / 3
    assert target.expected_evaluations(sample) == (20 + 40 + 50) / 2
    assert Target(0, "").expected_evaluations(sample) == math.inf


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


@pytest.mark.parametrize("seeds", range(3, 11))
def test_false_winners_stay_within_5_percent_under_heavy_ties(seeds, monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 2)
    # With two equally likely outcomes every case can be listed, so the rate is exact.
    rate = sum(
        math.comb(seeds, a) * math.comb(seeds, b) / 4**seeds
        for a, b in np.ndindex(seeds + 1, seeds + 1)
        if " wins"
        in verdict(ranked(a=1.0 * (np.arange(seeds) < a), b=1.0 * (np.arange(seeds) < b)))
    )
    assert rate <= 0.05 and (rate > 0) == (seeds > 3)

    rng = np.random.default_rng(seeds)
    draws = rng.choice([0.5, 0.75, 1], (60, 3, seeds), p=[0.2, 0.3, 0.5])
    wins = [" wins" in verdict(ranked("test_accuracy", a=a, b=b, c=c)) for a, b, c in draws]
    assert np.mean(wins) <= 0.05


@pytest.mark.parametrize(("variants", "needed"), [(2, 4), (3, 5), (6, 6)])
def test_too_few_seeds_are_told_how_many_it_takes(variants, needed):
    def apart(seeds):
        return verdict(ranked(**{f"v{i}": 10.0 * i + np.arange(seeds) for i in range(variants)}))

    advice = f"no difference can be significant. Use repeats={needed} or more."
    assert apart(needed - 1).endswith(f"With {needed - 1} seeds {advice}")
    assert apart(needed).startswith("“v0” wins")


def stored(label, **metrics):
    """Five seeds with these metrics in MLflow."""
    return Scores(label, [final_metrics({"evaluations": 100} | metrics)] * 5)


def test_a_verdict_on_unequal_work_says_so():
    cheap, dear = stored("cheap", test_rmse=2), stored("dear", test_rmse=1, evaluations=5000)
    said = "unequal: from 100 evaluations for “cheap” to 5,000 for “dear”"
    assert said in verdict(rank([cheap, dear]))
    assert "unequal" not in verdict(rank([cheap, stored("b", test_rmse=1, evaluations=105)]))
    assert "did not count" in verdict(rank([cheap, stored("old", test_rmse=1, choice_seconds=1)]))


@pytest.mark.parametrize("split", ["validation", "test"])
@pytest.mark.parametrize("kind", ["rmse", "sse", "accuracy", "unpredictable", "partial_rmse"])
def test_missing_rows_never_help_a_run_of_the_first_release(split, kind):
    def run(label, error, missed):
        found = {"rmse": error, "sse": error**2, "accuracy": 1 - error}
        found |= {"unpredictable": missed} if missed else {}
        return stored(label, train_accuracy=1, **{f"{split}_{k}": v for k, v in found.items()})

    variants = [run("most", 0.1, 40), run("one", 0.2, 1), run("none", 0.3, 0)]
    ranking = rank(variants, f"{split}_{kind}")
    assert [each.label for each in ranking.variants] == ["none", "one", "most"]
    assert verdict(ranking).startswith("“none” wins")


def test_when_all_miss_as_many_rows_the_other_rows_decide():
    variants = [stored(f"v{e}", test_partial_rmse=e, test_unpredictable=2) for e in (3, 1)]
    said = verdict(rank(variants))
    assert said.startswith("“v1” wins, with median test partial RMSE 1 against 3")
    assert "had no prediction for up to 2 test rows" in said


def test_a_variant_that_never_measured_the_metric_is_not_beaten_on_it():
    old, new = stored("old", test_accuracy=1), stored("new", test_accuracy=0.5, test_log_loss=1)
    assert rank([old, new]).variants == [old, new]
    by_log_loss = rank([old, new], "test_log_loss")
    assert "nothing to compare" in verdict(by_log_loss)
    assert list(remarks(by_log_loss)) == ["Not ranked: no run of “old” has a test log loss."]
    mixed = Scores("mixed", old.metrics + new.metrics[:2])
    assert rank([mixed], "test_log_loss").standings[0].values.tolist() == [1, 1]


def test_a_run_whose_error_overflowed_is_ranked_last():
    overflowed, fine = stored("a", mean_test_rmse=5), stored("b", mean_test_rmse=5, test_rmse=9)
    assert rank([overflowed, fine]).variants == [fine, overflowed]


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_rounding_noise_picks_no_winner(unit):
    def between(*errors):
        variants = [stored(str(e), test_rmse=e * unit, mean_test_rmse=unit) for e in errors]
        return verdict(rank(variants))

    assert "cannot tell" in between(0.284, 0.284 + 1e-12)
    assert "cannot tell" in between(1e-16, 3e-16)
    assert re.search(r"wins, with median test RMSE (0\.2841|2\.841)", between(0.2841, 0.2842))


def test_a_win_by_accuracy_says_how_many_rows_it_rests_on():
    variants = [stored(f"v{right}", test_accuracy=right / 44, test_rows=44) for right in (42, 43)]
    assert verdict(rank(variants)).endswith("Its lead is 1 of the 44 test rows.")


def test_the_verdict_names_the_winner():
    low, high = np.arange(1.0, 11), np.arange(21.0, 31)
    assert verdict(ranked(slow=high, quick=low)).startswith(
        "“quick” wins, with median test RMSE 5.5 against 25.5 for “slow”. It is the better in 100%"
    )
    assert verdict(ranked("test_accuracy", worse=low, better=high)).startswith("“better” wins")
    assert verdict(ranked(a=low, b=low + 0.5, c=high)) == (
        "These seeds cannot tell “a” (median test RMSE 5.5) from “b”. It beats “c”."
    )
    assert "nothing to compare" in verdict(ranked(a=[1]))


def test_equal_medians_are_ordered_as_the_test_sees_them():
    ranking = ranked(worse=[1] * 16 + [2] * 14, better=[0] * 14 + [1] * 16)
    assert verdict(ranking).startswith("“better” wins")


def test_a_run_without_a_finite_metric_counts_as_the_worst():
    sample = Sample.of("a", [run_of(test_rmse=1), run_of(), run_of()])
    assert sample.median("test_rmse") == math.inf


def test_a_stopped_run_keeps_its_value_and_gaps_are_skipped():
    sample = Sample.of("a", [run_of([4, 0]), run_of([6, np.nan, 4, 2], step=5)])
    assert band(sample, "best_error", "generation").median.tolist() == [5, 0, 2, 1]
    by_work = band(sample, "best_error", "evaluations")
    assert by_work.x.tolist() == [10, 15, 20]
    assert by_work.median.tolist() == [4, 4, 1]


def test_the_median_of_the_best_so_far_does_not_rise_when_a_run_starts_late():
    for late in (run_of([9, 8], step=25), run_of([np.nan, np.nan, 9, 8])):
        median = band(
            Sample.of("a", [run_of([2, 1, 1, 1]), late]), "kept_error", "evaluations"
        ).median
        assert median[-1] == 4.5 and not (np.diff(median) > 0).any()


def test_the_kept_error_is_the_best_so_far():
    assert run_of([5, 3, np.nan, 4, 1]).series("kept_error").tolist() == [5, 3, 3, 3, 1]


def test_the_heat_map_sets_apart_a_variant_that_a_key_does_not_apply_to():
    def sample(error, trainer, rate, varied):
        run = run_of(test_rmse=error)
        run.stored.params.update({"trainer": trainer, "mutation.rate": rate})
        run.stored.tags["varied"] = varied
        return Sample.of(f"{trainer} {rate}", [run])

    both = "trainer mutation.rate"
    samples = (
        sample(1, "mine", "0.1", "trainer"),
        sample(2, "ga", "0.1", both),
        sample(3, "ga", "0.2", both),
    )
    axes = heat_map(rank(samples)).axes[0]
    assert [each.get_text() for each in axes.get_xticklabels()] == ["0.1", "0.2", "not set"]
    assert axes.images[0].get_array().tolist() == [[2, 3, None], [None, None, 1]]


def test_a_narrow_terminal_breaks_no_name_or_number(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "70")
    header = ["variant", *(f"validation {n}" for n in range(8))]
    row = ["network=product", *(f"{n}.23e-05" for n in range(8))]
    print_table(Table("", header, [row]))
    lines = Text.from_ansi(capsys.readouterr().out).plain.splitlines()
    assert max(map(len, lines)) <= 70
    assert set(row) <= {word for line in lines for word in line.split()}


def test_claims_are_graded_by_their_rules():
    grades = [Grade.HOLDS, Grade.PARTLY, Grade.FAILS]
    assert [claims.of_all(cases) for cases in ([1, 1], [1, 0], [0, 0])] == grades
    assert [claims.near(ratio, 50, 100) for ratio in (30, 3, np.nan)] == grades
    values = np.arange(10.0)
    tested = [claims.lower("", "", "", values, values + shift) for shift in (10, 1, -10)]
    assert [claim.grade for claim in tested] == grades
