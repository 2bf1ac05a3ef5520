"""`gaexp runs`, `load_runs` and `load_history`."""

import pytest
from helpers import cli, series, stored_runs

import gaexp
from gaexp.cli import runs
from gaexp.tracking.frames import load_history, load_runs

GRID = "problem=cmos", "population=10,20", "generations=4", "repeats=2"


@pytest.fixture
def outcomes(store):
    """The sweep `grid`, of which one run was killed; before it, the sweep `early`."""
    gaexp.run("problem=xor", "generations=3", "tracking.sweep=early")
    found = gaexp.run(*GRID, "tracking.sweep=grid", multirun=True)
    store.set_terminated(found[-1].run_id, "KILLED")
    return found


def test_sweeps_and_their_runs_are_listed(outcomes, capsys):
    gaexp.run("problem=xor", "generations=3", "tracking.sweep=adopting", "resume=true")
    rows = {line.split()[0]: line for line in cli("runs").stdout.splitlines() if line.strip()}
    assert f"gaexp -m {' '.join(GRID)}" in rows["grid"] and "3 of 4" in rows["grid"]
    assert "1 of 1" in rows["early"] and "1 of 1" in rows["adopting"]

    runs.run(["grid"])
    lines = capsys.readouterr().out.splitlines()[2:6]
    for line, each in zip(lines, outcomes, strict=True):
        assert line.split()[:2] == [each.run_id[:8], each.variant]
        assert f"{each.metrics['test_rmse']:.3g}" in line
    assert ["killed" in line for line in lines] == [False, False, False, True]
    with pytest.raises(gaexp.UserError, match="Did you mean 'grid'"):
        runs.run(["grod"])


def test_the_frames_hold_what_mlflow_does(outcomes, store):
    table = load_runs()
    assert table["run_id"].tolist() == [each.run_id for each in outcomes]
    assert table["test_rmse"].tolist() == [each.metrics["test_rmse"] for each in outcomes]
    assert table[["population", "seed"]].values.tolist() == [[10, 0], [10, 1], [20, 0], [20, 1]]
    assert table["status"].tolist() == ["FINISHED"] * 3 + ["KILLED"]
    assert table["resume"].dtype == bool and table["init.run"].isna().all()
    assert load_runs("early")["problem"].tolist() == ["xor"]

    curves = load_history()
    assert set(curves["run_id"]) == {each.run_id for each in outcomes[:3]}
    (run,) = (each for each in stored_runs(store) if each.info.run_id == outcomes[2].run_id)
    own = curves.query("population == 20 and seed == 0")
    points = list(zip(own["generation"], own["best_fitness"], strict=True))
    assert points == series(store, run, "best_fitness")


def test_a_sweep_that_lacks_runs_is_not_shown_as_complete(store, capsys):
    outcomes = gaexp.run("problem=xor", "generations=2", "repeats=3", "tracking.sweep=cut")
    for each in outcomes[1:]:  # as if it had been interrupted before they began
        store.delete_run(each.run_id)
    gaexp.run("problem=xor", "generations=2", "resume=true", "tracking.sweep=smaller")
    runs.run([])
    rows = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line.strip()}
    assert "1 of 3" in rows["cut"] and "1 of 1" in rows["smaller"]
    assert "Only 1 of the sweep's 3 runs" in cli("report", "cut").stdout
