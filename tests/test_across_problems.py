"""Comparisons across problems and folds, against published figures and in simulation."""

import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from gaexp import UserError
from gaexp.reports import rank_statistics
from gaexp.reports.analysis import Analysis
from gaexp.reports.attainment import shares_reached
from gaexp.reports.comparisons import Run
from gaexp.reports.cross_validation import corrected_t_test
from gaexp.reports.figures.across_problems import cliques
from gaexp.reports.gathering import compare
from gaexp.reports.methods import read_names
from gaexp.reports.overall import Record
from gaexp.reports.overall_tables import baseline_table, results_table
from gaexp.reports.overall_verdict import overall_remarks
from gaexp.reports.page import Table
from gaexp.reports.sweep_setup import title_of
from gaexp.reports.typesetting import latex, markdown
from gaexp.reports.uneven_settings import uneven_table
from gaexp.tracking.runs import StoredRun

# Table 6 of Demšar (2006), JMLR 7:1-30: the AUC, in thousandths, of four variants of C4.5.
DEMSAR = {
    "plain": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
    "m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
    "cf": [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975, 946],
    "m_cf": [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
}
VOTING = 12  # here two values are both printed as 0.975, but he ranks them 2 and 3


def run_of(problem, trainer, value, metric="test_rmse", seed=0, errors=(1.0,), **keys):
    """A run of `problem=P trainer=T`, with further `keys` of the problem. None is a failure."""
    keys = {f"problem.{key}": str(value) for key, value in keys.items()}
    shown = "".join(f" {key}={value}" for key, value in keys.items() if key != "problem.fold")
    params = {"problem": problem, "problem.kind": "public", "problem.name": problem} | keys
    params |= {"trainer": trainer, "trainer.kind": trainer}
    rows = f"{problem} {keys}"
    tags = {"sweep": "one", "variant": f"problem={problem}{shown} trainer={trainer}"}
    tags |= {"seed": str(seed), "data_digest": rows, "config_digest": f"{rows} {trainer}"}
    if "problem.fold" in keys:
        shared = f"{problem} {keys | {'problem.fold': 1}}"
        tags |= {"folds_data_digest": shared, "folds_config_digest": f"{shared} {trainer}"}
    metrics = {metric: value, metric.replace("test", "train"): value}
    metrics |= {"evaluations": 100, "train_rows": 80, "test_rows": 20}
    status = "FAILED" if value is None else "FINISHED"
    history = dict.fromkeys(["best_objective", "best_normalised_error"], np.array(errors))
    history["evaluations"] = 10.0 ** np.arange(1, len(errors) + 1)
    return Run(StoredRun("id", "0", status, 0, params, metrics, tags), history)


def analysed(runs, **options):
    finished = [run for run in runs if run.stored.is_finished]
    failures = [run.stored for run in runs if not run.stored.is_finished]
    return Analysis.of(compare(finished, failures), **options)


def runs_of(metric="test_rmse", **methods):
    """One run for each method and problem. NaN leaves it out."""
    return [
        run_of(f"p{problem:02}", name, value, metric)
        for name, values in methods.items()
        for problem, value in enumerate(values)
        if value == value
    ]


def demsar(nudge):
    values = {name: np.array(column) / 1000 for name, column in DEMSAR.items()}
    values["cf"][VOTING] += nudge
    return analysed(runs_of("test_accuracy", **values), baseline="plain")


def test_demsars_table_gives_his_ranks_and_his_statistics():
    analysis = demsar(nudge=0.0001)
    (ranking,) = analysis.overall.rankings
    assert [round(ranking.means[name], 3) for name in DEMSAR] == [3.143, 2.000, 2.893, 1.964]
    test = ranking.friedman
    assert (round(test.chi_square, 2), round(test.f, 2), test.degrees) == (9.28, 3.69, (3, 39))
    assert round(ranking.critical_difference, 2) == 1.25
    # He too finds that the methods differ, and that Nemenyi's test cannot say which.
    assert "the methods differ" in analysis.verdict() and "no two" in analysis.verdict()
    assert list(cliques(ranking, ranking.methods)) == [("m_cf", "plain")]
    assert analysis.overall.records["m"].counts == (10, 2, 2)


def test_demsars_values_as_printed_tie_on_one_problem():
    (ranking,) = demsar(nudge=0).overall.rankings
    assert [round(ranking.means[name], 3) for name in DEMSAR] == [3.143, 2.000, 2.929, 1.929]


def test_without_ties_friedmans_statistic_is_scipys():
    values = np.random.default_rng(0).normal(size=(12, 5))
    found = rank_statistics.Friedman.of(stats.rankdata(values, axis=1))
    assert found.chi_square == pytest.approx(stats.friedmanchisquare(*values.T).statistic)


def test_on_three_problems_the_f_distribution_is_not_trusted():
    found = rank_statistics.Friedman.of(np.array([[1, 2, 3], [1, 2, 3], [1, 3, 2]]))
    assert found.f_p < 0.05 and found.p == pytest.approx(7 / 36, abs=0.02)  # 7 of the 36 cases


def is_within_5_percent(alarms):
    return np.mean(alarms) <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / len(alarms))


@pytest.mark.parametrize(
    ("methods", "problems", "levels"), [(2, 8, 999), (3, 3, 999), (4, 8, 3), (9, 10, 999)]
)
def test_equal_methods_are_seldom_called_different_across_problems(
    methods, problems, levels, monkeypatch
):
    monkeypatch.setattr(rank_statistics, "SHUFFLES", 399)
    trials = np.random.default_rng(0).integers(levels, size=(400, problems, methods))
    if methods == 2:
        p_values = [Record(each[:, 0] - each[:, 1]).p for each in trials]
    else:  # no pair can differ unless this test is significant
        p_values = [rank_statistics.Friedman.of(each).p for each in stats.rankdata(trials, axis=2)]
    assert is_within_5_percent(np.less(p_values, 0.05)) and min(p_values) < 0.05


@pytest.mark.parametrize("folds", [5, 10, 20])
def test_equal_methods_are_seldom_called_different_across_folds(folds):
    """Each predicts the class from its own input, by the nearer mean. Both inputs are noise."""
    x, y = np.random.default_rng(0).normal(size=(1000, 2, 120)), np.arange(120) % 2
    losses = np.empty((1000, 2, folds))
    for fold in range(folds):
        test = np.arange(120) * folds // 120 == fold
        zero, one = (x[..., ~test & (y == each)].mean(axis=2, keepdims=True) for each in (0, 1))
        losses[..., fold] = ((abs(x - one) < abs(x - zero)) != y)[..., test].mean(axis=2)
    assert is_within_5_percent(
        [corrected_t_test(*each, 1 / (folds - 1)).p < 0.05 for each in losses]
    )
    gains = losses[:, 0] - losses[:, 1]
    plain = stats.ttest_1samp(gains[gains.std(axis=1) > 1e-9], 0, axis=1).pvalue
    assert np.mean(plain < 0.05) > 0.1  # which is why it needs the correction


def test_two_methods_get_wilcoxons_test_whatever_the_metrics():
    results = [
        *(("test_rmse", 1, 2), ("test_rmse", 100, 300)),
        *(("test_accuracy", 0.9, 0.6), ("test_accuracy", 0.95, 0.6)),
        *(("test_reward", -100, -150), ("test_reward", 20, -5)),
    ]
    runs = [
        run_of(f"p{n}", name, value, metric)
        for n, (metric, *values) in enumerate(results)
        for name, value in zip("ab", values, strict=True)
    ]
    assert analysed(runs).verdict() == (
        "Across 6 problems “a” beats “b”: it wins 6, ties 0 and loses 0 (Wilcoxon's p = 0.031)."
    )
    assert "no difference can be significant on fewer than 6" in analysed(runs[2:]).verdict()


def test_a_missing_method_is_ranked_where_it_ran_and_a_crashed_one_is_last():
    analysis = analysed(
        runs_of(bp=[1, 1, 1, np.nan], ga=[2, 2, 2, 2], de=[3, 3, None, 1], random=[4, 4, 4, 4])
    )
    everywhere, with_bp = analysis.overall.rankings
    assert everywhere.means == {"ga": 1.25, "de": 2, "random": 2.75}
    assert with_bp.means == pytest.approx({"bp": 1, "ga": 2, "de": 10 / 3, "random": 11 / 3})
    assert "with “bp”, on the 3 problems that all ran on, “bp” has the best" in analysis.verdict()
    assert list(overall_remarks(analysis.overall)) == [
        "“bp” has no result on p03.",
        "1 run of “de” failed. A failed run counts as the worst.",
    ]
    assert "Every run of “de” failed." in analysis.problems[2].verdict()
    table = results_table(analysis.overall)
    assert table.rows[2][2:] == ["1.00", "2.00", "failed", "4.00"]
    assert table.rows[3][2:] == ["", "2.00", "1.00", "4.00"]
    assert {(2, 2), (3, 4)} == {cell for cell in table.best if cell[0] in (2, 3)}
    against_random = [row[:4] for row in baseline_table(analysis.overall).rows]
    assert against_random == [["bp", "3", "0", "0"], ["ga", "4", "0", "0"], ["de", "3", "0", "1"]]


@pytest.mark.parametrize("problems", [4, 6, 7])
def test_wilcoxons_p_is_given_only_where_it_can_be_significant(problems):
    errors = {name: [n] * problems for n, name in enumerate(["bp", "cem", "de", "ga"], 1)}
    analysis = analysed(runs_of(**errors))
    table = baseline_table(analysis.overall)
    assert "beats" in analysis.verdict() and "Nemenyi's test" in analysis.verdict()
    assert table.rows[0][4:] == (["0.047"] if problems == 7 else [])  # 3 × 2 / 2⁷
    assert ("cannot be significant on fewer than 7" in table.caption) == (problems < 7)


def test_settings_that_follow_the_problem_are_shown_for_the_trainers_that_use_them(capsys):
    runs = runs_of(ga=[1, 1, 1], de=[2, 2, 2], bp=[3, 3, 3])
    for params in (run.stored.params for run in runs):
        params |= {"selection": "roulette", "selection.kind": "roulette", "solve_output": "False"}
        if params["problem"] != "p00":
            params |= {"selection": "rank", "selection.kind": "rank", "solve_output": "auto"}
            params |= {"problem.kind": "csv", "problem.path": params["problem"]}
            params["problem.target"] = "y"
    analysis, tables = analysed(runs), "p01 (target y) and p02 (target y)"
    assert uneven_table(analysis.problems).rows == [
        ["selection", "ga", "rank", tables],
        ["selection", "ga", "roulette", "p00"],
        ["solve_output", "de, ga", "auto", tables],
        ["solve_output", "de, ga", "false", "p00"],
    ]
    assert title_of(analysis.problems).endswith(f"on p00, {tables}")
    analysis.print()
    printed = capsys.readouterr().out
    assert "set selection and solve_output in the command" in printed
    assert "problem=" not in printed


@pytest.mark.parametrize(
    ("budget", "stop", "cure"),
    [
        ("900", "stall", "set stop.stall=null stop.error=null."),
        ("900", "generation_limit", "set generations=null."),
        ("900", "converged", "converged before they had used stop.evaluations."),
        ("None", "generation_limit", "give all runs one stop.evaluations."),
        ("None", "error_target", "one stop.evaluations, with stop.stall=null stop.error=null."),
    ],
)
def test_the_cure_for_unequal_work_follows_from_why_the_runs_stopped(budget, stop, cure):
    early, late = runs = runs_of(a=[1], b=[2])
    for run in runs:
        run.stored.params["stop.evaluations"] = budget
    early.stored.tags["stop_reason"], late.metrics["evaluations"] = stop, 900
    assert analysed(runs).problems[0].verdict().splitlines()[1].endswith(cure)


def test_splits_of_one_data_set_are_one_problem():
    pair = ("a", 1), ("b", 2)
    splits = [run_of("iris", *each, split_seed=seed) for seed in range(10) for each in pair]
    assert "10 versions of one data set “a” has the best" in analysed(splits).verdict()
    other = [run_of("wine", "a", 2), run_of("wine", "b", 1)]
    assert analysed(splits + other).overall.rankings[0].means == {"a": 1.5, "b": 1.5}


def test_targets_are_counted_for_every_run_and_a_failed_run_meets_none():
    # The 20 targets go from 1 to 1e-4, so 5 lie above 0.1 and 10 above 0.01.
    curves = {"a": [1, 0.01, 1e-4], "b": [1, 0.1]}
    runs = [run_of(p, name, 1, errors=each) for p in "pq" for name, each in curves.items()]
    overall = analysed([*runs, run_of("q", "b", None, seed=1)]).overall
    budgets, (a, b) = shares_reached(overall.rankings[0])
    places = np.searchsorted(budgets, [50, 500, 999.9])
    assert (20 * a[places]).tolist() == pytest.approx([1, 10, 20])
    assert (20 * b[places]).tolist() == pytest.approx([0.75, 3.75, 3.75])


def folds_of(**methods):
    """Two seeds on each fold, which lie on either side of its value."""
    return [
        run_of("iris", name, value and value + (seed - 0.5) * fold / 4, seed=seed, fold=fold)
        for name, values in methods.items()
        for fold, value in enumerate(values, 1)
        for seed in range(2)
    ]


def test_folds_are_pooled_with_the_corrected_t_test():
    a, b = np.array([3.0, 5, 4, 9, 4]), np.array([5.0, 8, 5, 11, 6])
    (findings,) = analysed(folds_of(a=a, b=b, cut=[1, 1])).problems
    (test,) = findings.ranking.differences.values()
    t = stats.ttest_rel(a, b).statistic * math.sqrt((1 / 5) / (1 / 5 + 20 / 80))
    assert test.p == pytest.approx(2 * stats.t.cdf(t, 4))
    assert findings.verdict().startswith("“a” wins, with mean test RMSE 5 against 7 for “b”.")
    assert "luck" not in findings.verdict()
    assert findings.ranking_table().rows[0][:4] == ["1. a", "10", "5", "0.632 to 9.37"]
    assert [each.label for each in findings.ranking.unranked] == ["cut"]


def test_no_variant_wins_on_folds_by_crashing_or_by_one_constant_step():
    (findings,) = analysed(folds_of(a=[1, 1, None], b=[2, 3, 2])).problems
    assert findings.verdict().startswith("These 3 folds cannot tell “b” (mean test RMSE 2.33)")
    assert corrected_t_test(np.array([0.1, 0.2]), np.array([0.2, 0.3]), 1).p == 0.5


def test_one_split_is_called_luck_and_validation_rows_are_for_tuning(capsys):
    runs = [run_of("iris", name, 1, split_seed=0) for name in "ab"]
    for run in runs:
        run.metrics["validation_rmse"] = 7
    analysed(runs).print()
    printed = capsys.readouterr().out
    assert "another split may differ. To compare on five splits, use problem.folds=5" in printed
    assert "Tune on the validation RMSE" in printed


@pytest.mark.parametrize("old", ["trainer=ga", "ga"])
def test_a_name_holds_on_every_problem(old):
    names = read_names([f"{old}:Our GA", "p00:First"])
    overall = analysed(runs_of(ga=[1, 1], bp=[2, 2]), names=names, baseline="trainer=ga").overall
    table = results_table(overall)
    assert (table.header[2:], table.rows[0][0]) == (["Our GA", "bp"], "First")
    assert overall.baseline == "Our GA"


@pytest.mark.parametrize(
    ("names", "baseline", "message"),
    [
        (["GA"], None, "takes OLD:NEW"),
        (["trainer=gaa:GA"], None, "Did you mean 'trainer=ga'"),
        (["ga:bp"], None, "Give them different names"),
        ([], "de", "names 0 methods"),
    ],
)
def test_wrong_names_are_refused(names, baseline, message):
    with pytest.raises(UserError, match=message):
        analysed(runs_of(ga=[1, 1], bp=[2, 2]), names=read_names(names), baseline=baseline)


NASTY = "[a_b] 5% & $x^$ #~{ \\end{table} <b>|* é ą λ 幅\n\nnext"


def test_markdown_marks_the_best_and_keeps_text_as_text():
    table = Table("", ["a|b", "c_d _e"], [["<b>*x*", "1"], ["y", "2"]], best={(0, 1)})
    assert markdown(table).splitlines()[:4] == [
        "| a&#124;b | c_d &#95;e |",
        "| :-- | --: |",
        "| &#60;b&#62;&#42;x&#42; | **1** |",
        "| y | 2 |",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_tables_compile_whatever_the_names(tmp_path, packages):
    every = "".join(map(chr, [*range(0x250), *range(0x370, 0x400), *range(0x2010, 0x2030)]))
    rows = [[NASTY, "∞"], [NASTY, "-1"], *([every[n : n + 40], "–"] for n in range(0, 800, 40))]
    narrow = latex(Table(NASTY, [NASTY, "value"], rows, best={(1, 1)}))
    wide = latex(Table(NASTY, [NASTY] * 12, [["*"] * 12] * 2))
    assert r"\textbf{$-$1}" in narrow and r"a\_b] 5\% \& \$x" in narrow
    Path(tmp_path, "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{narrow}{wide}"
        r"\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-600:]
