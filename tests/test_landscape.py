from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import cli

import gaexp
from gaexp.config.overrides import escaped
from gaexp.config.stored import _unescaped
from gaexp.errors import UserError
from gaexp.reports import landscape
from gaexp.reports.figures import style
from gaexp.reports.figures.surfaces import surfaces
from gaexp.reports.rebuilding import rebuild
from gaexp.tracking.store import Store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(autouse=True)
def in_store(store, folder, monkeypatch):
    monkeypatch.chdir(store)


def train(*overrides):
    (outcome,) = gaexp.run("generations=8", *overrides)
    return outcome


def solution(outcome, **options):
    reader = Store()
    return rebuild(reader, reader.run(outcome.run_id), **options)


def test_the_line_meets_both_runs_errors_and_the_penalty_lies_above():
    a, b = train("problem=cmos"), train("problem=cmos", "penalty=adjacent", "seed=1")
    table, _, image = map(Path, cli("landscape", a.run_id, b.run_id).stdout.splitlines()[-3:])
    assert image.read_bytes().startswith(b"\x89PNG")
    x, error, total = np.loadtxt(table, delimiter=",", skiprows=1).T
    assert error[x == 0] == pytest.approx(a.metrics["train_sse"])
    assert error[x == 1] == pytest.approx(b.metrics["train_sse"])
    assert 1 / (1 + total[x == 1]) == pytest.approx(b.result.series("best_fitness").max())
    assert (total >= error).all() and (total > error).any()


def test_the_slice_over_the_offset_is_a_known_parabola():
    surface = landscape.around(solution(train("problem=cmos")), ["37"], 21, 0.1)
    (offsets,), (errors,) = surface.axes.values(), surface.heights.values()
    assert np.ptp(offsets) == pytest.approx(2 * 0.1 * 16)
    assert np.polyfit(offsets, errors, 2)[0] == pytest.approx(200)  # one for each row


def test_a_slice_over_two_weights_holds_the_slices_over_each():
    found = solution(train("problem=xor", "penalty=weight_decay"))
    both = landscape.around(found, [], 11, 0.1)
    first, second = (landscape.around(found, [name], 11, 0.1) for name in both.axes)
    for kind, heights in both.heights.items():
        assert heights[:, 5] == pytest.approx(first.heights[kind])
        assert heights[5] == pytest.approx(second.heights[kind])
    with style.styled():
        titles = [axes.get_title() for axes in surfaces(both).axes[:2]]
    assert titles == ["sum of squared errors", "with the weight decay penalty"]


def test_a_large_job_gets_a_coarser_grid_by_default():
    def side(rows, weights):
        job = SimpleNamespace(objective=SimpleNamespace(rows=range(rows)), weights=range(weights))
        return landscape.side(job)

    assert (side(200, 37), side(10_000, 100), side(10**6, 100)) == (121, 63, 31)


def test_what_cannot_be_drawn_is_explained():
    a, b = (solution(train("problem=xor", f"network.hidden={units}")) for units in (2, 3))
    with pytest.raises(UserError, match="different networks"):
        landscape.line({"a": a, "b": b}, 11)
    with pytest.raises(UserError, match="same weights"):
        landscape.line({"a": a, "b": a}, 11)
    with pytest.raises(UserError, match=r"from 1 to 9.*Did you mean 'output\[0\].bias'"):
        landscape.around(a, ["output.bias"], 11, 0.1)


def test_a_table_is_read_again_and_must_not_have_changed():
    table = Path("${oc.env:HOME}.csv")
    table.write_text("x,y\n" + "".join(f"{x / 4},{x * x}\n" for x in range(1, 31)))
    outcome = train("problem=csv", f"problem.path={table}", "problem.target=y")
    surface = landscape.around(solution(outcome), ["1"], 3, 0.1)
    errors = surface.heights["sum of squared errors"]
    assert errors[1] == pytest.approx(outcome.metrics["train_sse"], abs=1e-9)
    table.write_text(table.read_text() + "9,9\n")
    with pytest.raises(UserError, match="data has changed"):
        solution(outcome)


def test_a_runs_own_code_is_imported_only_when_allowed():
    Path("own_landscape.py").write_text("def seven(outputs, wanted, weights):\n    return 7.0\n")
    outcome = train("problem=xor", "~penalty.kind", "+penalty._target_=own_landscape.seven")
    with pytest.raises(UserError, match=r"own_landscape\.seven.*--allow-code"):
        solution(outcome)
    surface = landscape.around(solution(outcome, allow_code=True), ["1"], 3, 0.1)
    error, total = surface.heights.values()
    assert total - error == pytest.approx([7, 7, 7])


@pytest.mark.parametrize("text", ["${a}", r"C:\${a}\b", r"\\${a}${b}", "$x$"])
def test_stored_text_comes_back_as_it_was(text):
    assert _unescaped(escaped({"key": [text]})) == {"key": [text]}
