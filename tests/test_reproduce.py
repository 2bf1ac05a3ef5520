from pathlib import Path

import numpy as np
import pytest
from helpers import cli, client, stored_runs

from gaexp.papers import janson
from gaexp.shipped import options


def test_every_preset_runs_and_every_claim_is_judged(folder):
    done = cli("reproduce", "--repeats", 1, "--generations", 6)
    runs = stored_runs(client())
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert {run.data.params["experiment"] for run in runs} == set(options("experiment"))
    assert "Warning" not in done.stderr

    page = Path(done.stdout.splitlines()[-1])
    files = page.with_name("papers-files")
    figures = {"janson-3-4", "janson-5-6-raw", "janson-7-10", "janson-11", "seiffert-2"}
    assert figures <= {path.stem for path in files.glob("*.pdf")}
    markdown = (files / "claims.md").read_text(encoding="utf-8")
    assert "not the papers' settings" in markdown
    rows = [line.strip("| ").split(" | ") for line in markdown.splitlines() if line[:1] == "|"]
    verdicts = {row[0]: row[-1] for row in rows if row[0] not in ("Claim", "---")}
    assert set(verdicts.values()) <= {"holds", "partly", "does not hold"}
    # The verdicts come from the runs: six generations of one seed can show neither of these.
    assert verdicts["The penalty leads it to a correct answer"] == "does not hold"
    assert verdicts["A typical run solves XOR in 42 generations"] == "does not hold"

    best = {
        run.data.params["trainer.start"]: run.data.metrics["train_sse"]
        for run in runs
        if run.data.params["experiment"] == "janson_bp"
    }
    (ga,) = (r for r in runs if r.data.tags["variant"] == "population=100 mutation.rate=0.001")
    (ours,) = (row[2] for row in rows if row[0].startswith("Backpropagation's best"))
    ratio = float(ours.partition("×")[0].replace(",", ""))
    assert ratio == pytest.approx(best["range"] / ga.data.metrics["train_sse"], rel=0.01)


def test_the_papers_table_3_sets_the_bar():
    assert np.round(janson.CORRECT, 3) == 0.448
