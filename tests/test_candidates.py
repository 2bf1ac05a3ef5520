"""The front of size against validation error, from training to `--all` and `--pick`."""

import json
import re
import shlex
import shutil
from math import inf, nan
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, plan
from sample_models import evaluated, law, random_model, saved

import gaexp
from gaexp.cli import export, formula, predict
from gaexp.cli.candidate_list import as_list
from gaexp.cli.summary_formula import formula_lines
from gaexp.model_selection.front import CandidateSummary, front
from gaexp.sweeps.jobs import Outcome
from gaexp.sweeps.run_files import artifacts_of
from gaexp.tracking.candidates_file import candidate_files
from gaexp.tracking.location import Location

STORED = Path(__file__).parent / "fixtures/candidates-1"
X = np.random.default_rng(0).uniform(-2, 2, (100, 3))
WAVY = pd.DataFrame(X, columns=list("abc")).assign(y=np.sin(2 * X[:, 0]) + X[:, 1] ** 2 + X[:, 2])


@pytest.fixture
def printed(capsys):
    """What a command prints, without a new process."""

    def run(command, *arguments):
        assert command.run(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ((4, 0.3), "a b * e"),  # c is the chosen model once more
        ((3, 0.2), "a b * e"),
        ((9, 0.5), "a b c e *"),
        ((4, nan), "a b c * e"),
        ((1, 0.0), "*"),
    ],
)
def test_the_front_has_the_chosen_model_and_every_candidate_that_no_other_beats(chosen, expected):
    tried = {"e": (8, 0.1), "d": (6, 0.3), "c": (4, 0.3), "worse": (1.8, 0.7), "b": (2.2, 0.6)}
    tried |= {"a": (1, 0.9), "unjudged": (0, nan), "failed": (0, inf)}
    candidates = [CandidateSummary(name, *each, None) for name, each in tried.items()]
    found = front(candidates, CandidateSummary("*", *chosen, None))
    assert [each.description for each in found.candidates] == expected.split()
    assert found.chosen.description == "*"


def test_stored_candidates_are_listed_and_picked(printed):
    assert printed(formula, STORED, "--all").splitlines() == [
        "  pick  size  validation RMSE  formula",
        "     1     1              0.5  y = 3.0 * x",
        "     2     2            0.125  y = 2.0 * x**(3/2)",
        "*    3     5          unknown  y = 1.0 * x**2.0",
        "* is the chosen one. --pick N takes another.",
    ]
    assert printed(formula, STORED) == "y = 1.0 * x**2.0\n"
    assert printed(formula, STORED, "--pick=1", "--latex") == "y = 3.0 \\cdot x\n"
    assert float(printed(predict, STORED, "x=9", "--pick=2").split(",")[-1]) == pytest.approx(54)


def test_a_long_formula_is_abridged_to_one_line():
    lines = as_list(front([], CandidateSummary("", 9, 0.5, random_model("deep", 3)[0]))).split("\n")
    assert re.fullmatch(r"\* +1 +9 +0.5  .{30,60} \.\.\. \([\d,]+ characters\)", lines[1])
    assert "class scores" in lines[2]


def test_an_exported_folder_keeps_its_candidates_and_no_others(folder, printed):
    assert "candidates.json" in printed(export, STORED, "--pick=2", "-o", "kept")
    assert "*    2" in printed(formula, "kept", "--all")
    assert printed(formula, "kept") == "y = 2.0 * x**(3/2)\n"
    assert printed(formula, "kept", "--pick=1") == "y = 3.0 * x\n"
    assert printed(export, "kept", "--pick=1", "-o", "line.json") == "line.json\n"
    printed(export, "line.json", "-o", "kept/model.json", "--force")
    for lone in "line.json", "kept":
        assert printed(formula, lone, "--all").count("y = ") == 1
        assert printed(formula, lone, "--pick=1") == "y = 3.0 * x\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([STORED, "--pick=0"], "no candidate 0. Pick one from 1 to 3"),
        ([STORED / "model.json", "--pick=2"], "only number 1"),
        ([STORED, "--pick=best"], "invalid int"),
        ([STORED, "--pick=1", "--all"], "Drop one"),
        ([STORED, "--latex", "--all"], "not allowed"),
    ],
)
def test_a_wrong_pick_gets_a_message(printed, arguments, message):
    with pytest.raises(gaexp.UserError, match=message):
        printed(formula, *arguments)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "Upgrade gaexp"),
        ({"chosen": 4}, "damaged"),
        ({"candidates": [{"size": "big"}]}, "damaged"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_message_and_leaves_the_model(folder, change, message):
    shutil.copytree(STORED, "copy")
    file = Path("copy/candidates.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(gaexp.UserError, match=message):
        gaexp.open_model("copy", pick=1)
    assert gaexp.open_model("copy").predict([[3]]) == pytest.approx(9)


def test_the_summary_of_a_long_formula_offers_a_short_one(store, printed):
    WAVY.to_csv("wavy.csv", index=False)
    line = "problem=csv problem.path=wavy.csv problem.target=y workers=1"
    summary = cli(*line.split(), "network=mlp", "network.hidden=auto").stdout
    offer = re.search(
        r"The formula is long.*\n.* validation RMSE of (\S+), against (\S+) .*\n\n"
        r"(y = .*)\n\nTo pick it:  (.*)",
        summary,
    )
    assert printed(formula, *shlex.split(offer[4])[4:]) == f"{offer[3]}\n"
    (run,) = store.search_runs([each.experiment_id for each in store.search_experiments()])
    assert float(offer[2]) == pytest.approx(run.data.metrics["validation_rmse"], rel=1e-3)

    skipped, model = Outcome("", 0, "", "", run_id=run.info.run_id), gaexp.open_model("latest")
    lines = formula_lines(None, model, skipped, Location.sqlite(Path("runs/mlflow.db")))
    assert lines[1:4] == offer[0].split("\n")[1:4]


def test_a_model_that_was_not_validated_is_compared_on_the_test_rows(folder):
    long, problem = random_model("deep", 0, "abc")[0], gaexp.Problem.from_arrays(X**2, X[:, 0])
    problem.test.x[:, 2] = 0
    chosen, location = CandidateSummary("", 40, nan, long), Location.sqlite(folder / "none.db")
    saved(long, folder / "model.json")
    outcome = Outcome("", 0, "", "", run_id=".")
    (alone,) = formula_lines(problem, long, outcome, location)
    assert alone.startswith("The formula is long. To see it:")

    short = CandidateSummary("", 1, 0.5, law("y", 2, {"a": 1, "b": 0, "c": 0}))
    for name, content in candidate_files(front([short], chosen)).items():
        Path(name).write_bytes(content)
    error = np.sqrt(np.mean((2 * problem.test.x[:, :1] - problem.test.y) ** 2))
    assert f"a test RMSE of {error:.4g}," in formula_lines(problem, long, outcome, location)[1]


def test_a_fixed_network_stores_no_candidates():
    assert "candidates.json" not in artifacts_of(plan("problem=xor", "generations=2").train())


def test_an_estimator_has_a_table_of_candidates():
    fitted = gaexp.Regressor(network="mlp", hidden="auto")
    table = fitted.fit(WAVY[["a", "b", "c"]], WAVY.y).formulas_
    assert len(table) > 1
    assert table["size"].is_monotonic_increasing
    assert table[table.chosen].formula.tolist() == [fitted.formula_]
    assert table[table.chosen].model.item() is fitted.model_
    for each in table.itertuples():
        values = evaluated(each.formula, dict(WAVY))["y"]
        np.testing.assert_allclose(values, each.model.predict(WAVY)[:, 0], atol=1e-4)
