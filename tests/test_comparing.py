"""Sweeps over problems and folds, through the real command and a real store."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, stored_runs

import gaexp
from gaexp.cli import report
from gaexp.reports.figures import curves, style
from gaexp.reports.gathering import gather
from gaexp.tracking.store import Store

QUICK = "generations=3", "workers=1", "tracking.sweep=one"
FILES = Path("runs/reports/one-files")


@pytest.fixture
def captions(monkeypatch):
    """Keep each figure's caption and axes. Drawing them is most of a report's time."""
    found = {}

    def keep(figure, name, caption):
        found[name] = caption, figure.axes
        return caption

    monkeypatch.setattr(style, "picture", keep)
    return found


def test_folds_and_problems_get_one_verdict_in_the_summary_and_the_report(store, captions, capsys):
    sweep = "-m", "problem=iris,xor,cartpole", "problem.folds=2", "trainer=ga,random,de", *QUICK
    summary = cli(*sweep).stdout
    report.run(["--name", "trainer=ga:GA & co"])
    printed = capsys.readouterr().out.splitlines()
    verdict = summary.splitlines()[-1]
    assert verdict.startswith("Across 3 problems") and "Means over 2 folds" in summary
    assert printed[-3] == verdict.replace("“ga”", "“GA & co”")
    assert "Each method against “random”" in summary

    with (FILES / "numbers.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["quantity"] == "test_accuracy_mean"]
    runs = [run.data for run in stored_runs(store) if run.data.params["problem"] == "iris"]
    assert len(runs) == 6 and len(rows) == 3
    for row in rows:
        folds = [
            run.metrics["test_accuracy"] for run in runs if run.tags["variant"] == row["variant"]
        ]
        assert float(row["value"]) == pytest.approx(np.mean(folds))

    html = Path(printed[-1]).read_text(encoding="utf-8")
    assert "<h1>A comparison of de, GA &amp; co and random on cartpole, iris and xor" in html
    assert re.search('class="verdict">(.{17})', html)[1] == "Across 3 problems"
    assert "gaexp -m problem=iris,xor,cartpole" in html
    for name in ("overall", "baseline", "1-ranking"):
        assert r"GA \& co" in (FILES / f"{name}.tex").read_text(encoding="utf-8")

    lines = [line for _, panels in captions.values() for axes in panels for line in axes.lines]
    colours = [line.get_color() for line in lines if line.get_label() == "GA & co"]
    assert len(colours) > 10 and len(set(colours)) == 1
    assert {"critical-difference", "targets", "1-reward", "2-predictions"} < captions.keys()
    assert not {"1-error", "1-predictions"} & captions.keys()
    assert captions["1-fitness"][1][0].get_ylabel() == "best reward"

    captions.clear()
    report.run(["--problem", "xor"])
    assert "fitness" in captions and "iris" not in capsys.readouterr().out


def test_a_sweep_without_a_finished_run_shows_how_far_it_got(store, captions, capsys):
    (outcome,) = gaexp.run("problem=cmos", *QUICK)
    store.set_terminated(outcome.run_id, "KILLED")
    report.run([])
    *_, note, _, path = capsys.readouterr().out.splitlines()
    assert "interrupted, with 1 run unfinished" in note and "resume=true" in note
    assert "An unfinished sweep on cmos" in Path(path).read_text(encoding="utf-8")
    drawn = captions["unfinished"][1][0].lines[0].get_ydata()
    assert drawn.tolist() == outcome.result.history["best_fitness"].tolist()


def test_the_end_of_the_structure_search_is_marked(store):
    (outcome,) = gaexp.run("problem=cmos", "generations=9")
    store.log_metric(outcome.run_id, "structure_generations", 4)
    ((comparison,), _) = gather(Store(), Store().named(None))
    with style.styled():
        mark = curves.medians({"it": comparison.samples[0]}, ["best_fitness"]).axes[0].lines[-1]
    assert (mark.get_marker(), mark.get_xdata()[0]) == ("D", 3)
    assert "diamond" in curves.marks_note(comparison.runs)
