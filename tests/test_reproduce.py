import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import cli, stored_runs

from gaexp.papers.janson.runs import CORRECT, SETTINGS
from gaexp.shipped import options


def test_every_preset_runs_and_every_claim_is_judged(store):
    done = cli("reproduce", "--repeats", 1, "--generations", 6)
    runs = stored_runs(store)
    assert {run.info.status for run in runs} == {"FINISHED"}
    presets = set(options("experiment")) - {"islands", "benchmark"}  # which are in neither paper
    assert {run.data.params["experiment"] for run in runs} == presets
    assert "Warning" not in done.stderr

    page = Path(done.stdout.splitlines()[-1])
    files = page.with_name("papers-files")
    figures = {"janson-3-4", "janson-5-6-raw", "janson-7-10", "janson-11", "seiffert-2"}
    assert figures <= {path.stem for path in files.glob("*.pdf")}
    markdown = (files / "claims.md").read_text(encoding="utf-8")
    assert "not the papers' settings" in markdown
    rows = [line.strip("| ").split(" | ") for line in markdown.splitlines() if line[:1] == "|"]
    verdicts = {row[0]: row[-1] for row in rows if row[0] not in ("Claim", ":--")}
    # docs/papers.md has a copy of this table, so every claim in it must have been judged.
    documented = (Path(__file__).parents[1] / "docs/papers.md").read_text(encoding="utf-8")
    assert len(verdicts) == 24
    assert [claim for claim in verdicts if f"| {claim} |" not in documented] == []
    counts = Counter(verdicts.values())
    tallies = re.findall(r"(\d+) of \d+ claims hold, (\d+) in part, and (\d+) not", markdown)
    totals = np.array(tallies, int).sum(axis=0).tolist()
    assert totals == [counts["holds"], counts["partly"], counts["does not hold"]]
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

    # What the page says of the settings is what the runs had.
    html = page.read_text(encoding="utf-8")
    for name, preset in SETTINGS.items():
        params = next(run.data.params for run in runs if run.data.params["experiment"] == preset)
        said = re.search(rf"The {name} setting [^.]* exponents within ±(\d+)[^.]*±(\d+)", html)
        assert said.groups() == (params["network.exponent_range"], params["network.weight_range"])


def test_the_papers_table_3_sets_the_bar():
    assert np.round(CORRECT, 3) == 0.448
