"""Verdicts of real sweeps, in the summary and in the report."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, stored_runs

import gaexp
from gaexp.cli import report, reproduce
from gaexp.cli.summary import resume_note
from gaexp.reports.comparisons import Run, predictions_of
from gaexp.reports.figures import curves, style
from gaexp.reports.figures.predictions import predictions
from gaexp.reports.gathering import gather
from gaexp.reports.publishing import default_path
from gaexp.sweeps.jobs import Outcome
from gaexp.sweeps.tuning import median_error
from gaexp.tracking import artifacts
from gaexp.tracking.runs import StoredRun
from gaexp.tracking.store import Store

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = "problem=csv", "problem.target=y", "network.hidden=[2]", "penalty=none", "generations=30"


def write_table(name, x, y):
    Path(name).write_text("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True)))
    return name


def last_sweep():
    reader = Store()
    ((comparison,), _) = gather(reader, reader.named(None))
    return reader, comparison


def ranking_in(output):
    """The lines from the table's header to the verdict."""
    return re.search(r"^ variant .*?ranked by.*?\n\n.*?\n", output, re.DOTALL | re.MULTILINE)[0]


@pytest.fixture
def no_figures(monkeypatch):
    """Leave out the curves, which take most of a report's time."""
    monkeypatch.setattr("gaexp.reports.sweep_page._curves", lambda *_: [])


def test_a_model_cannot_win_on_the_few_rows_that_it_predicts(store, no_figures, capsys):
    x, new = np.linspace(1, 5, 40), np.linspace(-4, 2, 20)
    data = (
        f"problem.path={write_table('train.csv', x, x**2.5)}",
        f"problem.test_path={write_table('test.csv', new, np.abs(new) ** 2.5)}",
    )
    summary = cli("-m", *SMALL, *data, "network=product,mlp", "trainer=ga", "repeats=4").stdout
    report.run([])
    assert ranking_in(summary) == ranking_in(capsys.readouterr().out)
    assert "“network=mlp” wins" in summary and "Every run used trainer=ga." in summary
    assert f"“network=product” had no prediction for up to {(new < 0).sum()} test rows" in summary
    product = [r.data.metrics for r in stored_runs(store) if r.data.params["network"] == "product"]
    assert [("test_rmse" in each, "test_partial_rmse" in each) for each in product] == [(0, 1)] * 4


@pytest.mark.parametrize("rmse", ["validation_rmse", "validation_partial_rmse"])
def test_a_tuner_gains_nothing_from_validation_rows_without_a_prediction(store, rmse):
    """Release 0.1.0 stored the first of these metrics, and later ones store the second."""
    (outcome,) = gaexp.run("problem=xor", "generations=2")
    for key, value in {rmse: 0.01, "validation_unpredictable": 3}.items():
        store.log_metric(outcome.run_id, key, value)
    run = Store().run(outcome.run_id)
    assert median_error([Outcome.stored(run)]) == np.inf
    auc = {"ranked_by_auc": 1, "validation_auc": 0.75, "validation_rmse": 9}
    for metrics, error in (({"train_reward": 7, "test_reward": 9}, -7), (auc, 0.25)):
        assert median_error([Outcome("", 0, "", "", metrics=metrics)]) == error


def test_classes_are_ranked_by_accuracy_and_the_time_includes_model_selection(
    store, no_figures, capsys
):
    x = np.random.default_rng(0).uniform(size=60)
    path = write_table("classes.csv", x, np.where(x > 0.5, "high", "low"))
    sweep = "problem=csv", "problem.target=y", f"problem.path={path}", "trainer=ga,hybrid"
    summary = ranking_in(cli("-m", *sweep, "generations=3").stdout)
    report.run([])
    assert summary == ranking_in(capsys.readouterr().out)
    assert re.match(r" variant +runs +test accuracy +95% interval +test log loss", summary)
    assert "RMSE" not in summary and "always the commonest class" in summary
    for run in stored_runs(store):
        seconds = run.data.metrics["train_seconds"] + run.data.metrics["choice_seconds"]
        row = next(line for line in summary.splitlines() if run.data.tags["variant"] in line)
        assert float(row.split()[-1]) == pytest.approx(seconds, rel=0.06)


def test_a_relative_loss_shows_the_percentage_error_and_the_notes_are_printed(store):
    x = np.geomspace(1, 1000, 40)
    y = [*(x**2 * np.resize([0.9, 1.1], 40))[:-1], ""]
    command = *SMALL, f"problem.path={write_table('law.csv', x, y)}", "loss=relative", "resume=true"
    (outcome,) = gaexp.run(*command, "network=product")
    problem, summary = outcome.result.problem, cli(*command, "network=product").stdout
    percent = 100 * np.abs(outcome.result.model.predict(problem.test.x) / problem.test.y - 1).mean()
    assert re.search(rf"test RMSE .* test % error.*\n.*\n model .* {percent:.4g} *\n", summary)
    assert f"{outcome.metrics['mean_test_percent_error']:,.0f}" in summary
    assert problem.notes and all(note in summary for note in problem.notes)
    assert f"tested on {len(problem.test)}" in summary and "already finished" in summary
    assert "resume=true skipped 1 finished run, continued 0 and trained 0 anew." in summary
    assert "found no earlier run" in resume_note([outcome], Store())


def test_the_summaries_import_neither_plots_nor_scipys_statistics():
    slow = "{'matplotlib', 'scipy.stats'} & sys.modules.keys()"
    code = f"import sys, gaexp.reports.ui_pages; sys.exit(bool({slow}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_confusion_matrix_counts_every_row(store):
    rng = np.random.default_rng(0)
    x, labels = rng.uniform(size=1000), rng.choice(["a", "b", "c"], 1000)
    path = write_table("classes.csv", x, labels)
    data = f"problem.path={path}", "problem.test_fraction=0.7"
    (outcome,) = gaexp.run(*SMALL, *data, "network=mlp", "trainer=ga")
    reader, comparison = last_sweep()
    with style.styled():
        figure = predictions({"run": predictions_of(reader, comparison.runs[0].stored)})
    counts = figure.axes[0].images[0].get_array()
    assert counts.sum() == len(outcome.result.problem.test) > 600
    assert np.trace(counts) / counts.sum() == pytest.approx(outcome.metrics["test_accuracy"])


@pytest.mark.parametrize(("rows", "is_whole"), [(150, True), (151, False)])
def test_the_first_formats_counts_say_when_they_may_be_a_sample(rows, is_whole):
    split = {"expected": [[0]] * rows, "calculated": [[None]] + [[1]] * (rows - 1)}
    document = {"format": "gaexp-predictions", "version": 1, "targets": ["y"]}
    document |= {"classes": ["a", "b"], "splits": {"train": split}}
    with style.styled():
        figure = predictions({"run": artifacts.load_predictions(json.dumps(document), "it")})
    assert figure.axes[0].images[0].get_array().tolist() == [[0, 0], [rows - 1, 0], [1, 0]]
    assert ("sample" not in figure.get_supxlabel()) == is_whole


def test_the_best_error_so_far_never_rises_on_a_tiny_target(store):
    x = np.linspace(1, 5, 40)
    path = write_table("tiny.csv", x, np.sin(x) * 1e-12)
    gaexp.run(
        *SMALL, f"problem.path={path}", "network=mlp", "trainer=ga", "elitism=0", "population=6"
    )
    (run,) = last_sweep()[1].runs
    errors = run.series("best_error")
    assert (np.diff(errors) > 0).any()
    assert run.series("kept_error").tolist() == np.minimum.accumulate(errors).tolist()


@pytest.mark.parametrize(
    ("unit", "penalties", "kept"),
    [
        (1e-24, [0] * 4, [5, 3, 3, 1]),
        (1e24, [0] * 4, [5, 3, 3, 1]),
        (1, [0, 9, 0, 9], [5, 5, 4, 4]),
    ],
)
def test_the_first_formats_history_gives_the_best_so_far(unit, penalties, kept):
    document = json.loads((FIXTURES / "format-1/history.json").read_text())
    errors = unit * np.array([5.0, 3, 4, 1])
    document["series"] = {name: values[:4] for name, values in document["series"].items()} | {
        "best_error": errors.tolist(),
        "best_fitness": (1 / (1 + errors + penalties)).tolist(),
    }
    history = artifacts.load_history(json.dumps(document), "it", first_gradient_point=3)
    run = Run(StoredRun("id", "0", "FINISHED", 0, params={}, metrics={}, tags={}), history)
    assert (run.series("kept_error") / unit).tolist() == pytest.approx(kept)
    assert np.isnan(history["diversity"]).tolist() == [False, False, False, True]


def test_the_second_formats_samples_open():
    """They are of `problem=iris trainer=hybrid penalty=weight_decay generations=4`, cut short."""
    history = artifacts.load_history((FIXTURES / "format-2/history.json").read_bytes(), "it")
    np.testing.assert_allclose(history["best_objective"], 1 / history["best_fitness"] - 1)
    assert (history["best_objective"] > history["best_error"]).all()
    assert np.isfinite(history["diversity"]).nonzero()[0].tolist() == [0, 1, 2, 3]
    found = artifacts.load_predictions((FIXTURES / "format-2/predictions.json").read_bytes(), "it")
    expected, calculated = found["splits"]["test"]
    right = sum(count for a, b, count in found["confusion"] if a == b)
    assert (found["confusion"][:, 2].sum(), right) == (
        len(expected),
        (expected == calculated).sum(),
    )


def test_a_figure_says_when_a_penalty_lets_the_error_rise(store):
    gaexp.run("problem=cmos", "penalty=none,adjacent", "generations=40", "repeats=3", multirun=True)
    notes = {}
    for sample in last_sweep()[1].samples:
        with style.styled():
            notes[sample.label] = curves.medians({"it": sample}, ["kept_error"]).get_supxlabel()
    assert notes["penalty=none"] == "" and "plus penalty" in notes["penalty=adjacent"]


@pytest.mark.parametrize("command", [report, reproduce])
@pytest.mark.parametrize("mine", ["mine.html", "mine-files/numbers.csv"])
def test_a_users_file_is_not_replaced(folder, command, mine):
    Path(mine).parent.mkdir(exist_ok=True)
    Path(mine).write_text("mine")
    with pytest.raises(gaexp.UserError, match="or add --force"):
        command.run(["-o", "mine.html"])
    assert Path(mine).read_text() == "mine"


def test_reports_with_other_options_are_told_apart(store, no_figures):
    (outcome,) = gaexp.run("problem=xor", "generations=2", "tracking.sweep=one")
    with pytest.raises(gaexp.UserError, match=r"no validation rows.*problem\.validation_fraction"):
        report.run(["--metric", "validation_rmse"])
    Path("mine.html").write_text("mine")
    report.run(["--metric", "train_rmse"])
    report.run(["--target", "0.1", "-o", "mine.html", "--force"])
    assert "Report on one, target 0.1" in Path("mine.html").read_text(encoding="utf-8")
    assert Path("runs/reports/one-metric-train_rmse.html").exists()
    attached = {Path(each.path).name for each in store.list_artifacts(outcome.run_id, "reports")}
    assert {"one-metric-train_rmse.html", "one-target-0.1.html"} < attached


def test_no_two_names_share_a_reports_path():
    names = ["a/b", "a_b", "a b", ".a_b", "幅" * 200, "幅" * 201]
    paths = {default_path(name, ".html") for name in names}
    assert len(paths) == len(names) and max(len(path.name.encode()) for path in paths) < 200
