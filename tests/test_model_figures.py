"""What explains a model, against known answers, and whether its figures fit their frames."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sample_models import law, model_of, units, unscaled

from gaexp.errors import UserError
from gaexp.model_selection.front import CandidateSummary, Front
from gaexp.networks.connections import Connections
from gaexp.objectives.effects import effects, main_importances
from gaexp.problems.problem import Column, Rows
from gaexp.reports.comparisons import Run
from gaexp.reports.figures import layout, one_model, style
from gaexp.reports.figures.diagram import diagram
from gaexp.reports.figures.predictions import predictions
from gaexp.reports.model_formula import candidate_blocks
from gaexp.tracking.artifacts import as_fitted
from gaexp.tracking.explanation_file import load_explanation

STORED = Path(__file__).parent / "fixtures/explanation-1/explanation.json"
PAIR = np.arange(6.0)[:, None], np.arange(6.0)[:, None] + 0.5


def stored_predictions(**splits):
    return {"targets": ["y"], "classes": [], "splits": splits, "confusion": np.empty((0, 3))}


def is_inside(artist, figure):
    box = artist.get_window_extent()
    return figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)


def test_the_effect_of_a_factor_is_its_power_times_the_weighted_mean_of_the_rest():
    model, rng = law("y", 3, {"a": 2, "b": 1}), np.random.default_rng(0)
    x, weights = rng.uniform(1, 9, (80, 2)), rng.uniform(0, 2, 80)
    (effect,) = effects(model, Rows(x, model.predict(x), weights), [0])
    rest = 3 * np.average(x[:, 1], weights=weights)
    np.testing.assert_allclose(effect.means[:, 0], rest * effect.values**2)
    assert x[:, 0].min() < effect.values[0] < effect.values[-1] < x[:, 0].max()


def test_the_inputs_that_matter_are_found_among_hundreds():
    x, weights = np.random.default_rng(0).normal(size=(200, 300)), np.full(301, 1e-3)
    weights[[1 + 280, 1 + 7]] = 2, -1
    inputs = tuple(Column(f"x{i}") for i in range(300))
    model = model_of(inputs, (Column("y"),), Rows(x, 9 * x[:, :1]), [], lambda _: weights)
    shares = main_importances(model, Rows(x, model.predict(x)))
    assert list(shares)[:2] == [280, 7] and len(shares) == 40
    assert shares[280] == pytest.approx(0.8, abs=0.08)


def test_the_diagram_leaves_out_what_is_pruned_and_tells_products_apart():
    products = units(2, kind="product", weights=[[1, -2, 0], [0, 0, 1]])
    # The second product, and with it z, leads nowhere.
    model = replace(unscaled([products], "xyz"), weights=np.array([1.0, 0.0]))
    assert np.column_stack(Connections.of(model)[:3]).tolist() == [[0, 3, 1], [1, 3, -2], [3, 5, 1]]
    (axes,) = diagram(model).axes
    assert len(axes.collections[0].get_segments()) == 3
    assert sorted(text.get_text() for text in axes.texts) == ["x", "y", "y", "Π", "Σ"]
    (axes,) = diagram(replace(model, weights=np.zeros(2))).axes
    assert not axes.collections and len(axes.texts) == 2


@style.styled()
def test_a_wide_networks_diagram_counts_the_units_that_it_does_not_draw():
    x = np.random.default_rng(0).normal(size=(9, 20))
    inputs = tuple(Column(f"a very long name for the sensor of number {i}") for i in range(20))
    model = model_of(
        inputs, (Column("y"),), Rows(x, x[:, :1]), [units(300)], lambda n: np.ones(n.free_count)
    )
    figure = diagram(model)
    figure.draw_without_rendering()
    texts = figure.axes[0].texts
    assert {"4\nmore", "284\nmore"} <= {text.get_text() for text in texts}
    assert all(is_inside(each, figure) for each in (*texts, *figure.legends))


@pytest.mark.parametrize("name", ["ga", "network.hidden=[10,10] " * 4, "W" * 120])
@style.styled()
def test_no_legend_is_cut_off_wide_or_narrow(name):
    figure, grid = style.panels(1, 2, 6)
    for index in range(4):
        grid[0, 0].plot([0, 1], label=f"{index} {name}")
    style.legend_above(figure, grid[0, 0], 4)
    figure.draw_without_rendering()
    assert is_inside(*figure.legends, figure)
    assert layout.stack(figure, style.NARROW) and is_inside(*figure.legends, figure)
    assert figure.axes[0].bbox.y0 > figure.axes[1].bbox.y1


@style.styled()
def test_the_legend_of_one_runs_predictions_is_whole():
    figure = predictions({"": stored_predictions(train=PAIR, validation=PAIR, test=PAIR)})
    figure.draw_without_rendering()
    assert len(figure.legends[0].get_texts()) == 4 and is_inside(*figure.legends, figure)


@pytest.mark.parametrize(
    ("metrics", "sizes"),
    [
        ({"test_sse": 2}, {"train": 6, "validation": 6, "test": 6}),
        ({"test_sse": 1}, {"train": 6, "validation": 6}),  # a truth table
        ({"test_sse": 2, "choice_seconds": 1}, {"train": 12, "test": 6}),  # from release 0.1.0
        (
            {"test_sse": 2, "choice_seconds": 1, "from_chosen_weights": 0},
            {"train": 6, "validation": 6, "test": 6},
        ),
    ],
)
def test_rows_that_were_fitted_are_not_held_out(metrics, sizes):
    stored = stored_predictions(train=PAIR, validation=PAIR, test=PAIR)
    found = as_fitted(stored, metrics | {"train_sse": 1})
    assert {name: len(pair[0]) for name, pair in found["splits"].items()} == sizes


@pytest.mark.parametrize("errors", [(0.5, 0.1), (0.5, np.nan), (np.nan, np.nan)])
@style.styled()
def test_the_front_is_drawn_only_if_a_candidate_was_validated(errors):
    models = law("y", 2, {"a": 1}), law("y", 2, {"a": 1, "b": 2})
    candidates = tuple(map(CandidateSummary, ("short", "long"), (1, 2), errors, models))
    *figures, table, formulas = candidate_blocks(Front(candidates, 2))
    assert len(figures) == ("validation RMSE" in table.header) == (errors[0] == 0.5)
    assert {row for row, _ in table.best} == {1} and len(formulas.lines) == 2


@pytest.mark.parametrize("metric", ["validation_huber", "train_reward"])
@style.styled()
def test_the_front_shows_the_metric_that_judged_its_candidates(metric, monkeypatch):
    monkeypatch.setattr(style, "picture", lambda figure, *_: figure)
    model, rmses = law("y", 2, {"a": 1}), (4, 5) if "huber" in metric else (np.nan, np.nan)
    candidates = [
        CandidateSummary("a law", size, rmse, model, (metric, score))
        for size, rmse, score in zip((1, 3), rmses, (0.75, 0.25), strict=True)
    ]
    figure, table, _ = candidate_blocks(Front(tuple(candidates), 2))
    (axes,) = figure.axes
    assert axes.lines[0].get_xydata().tolist() == [[1, 0.75], [3, 0.25]]
    assert axes.get_ylabel().lower() == table.header[-1].lower() == metric.replace("_", " ")
    assert [row[-1] for row in table.rows] == ["0.75", "0.25"]


def test_the_end_of_a_formula_search_is_marked_and_its_record_does_not_outlast_it():
    errors = np.array([9, 1, 2, 50, 60, 40.0])
    history = {"evaluations": 10 * np.arange(1, 7), "best_objective": errors, "best_error": errors}
    run = Run(SimpleNamespace(metrics={"structure_generations": 3}), history)
    kept = run.series("kept_error")
    assert kept.tolist() == [9, 1, 1, 50, 50, 40]
    (axes,) = one_model.progress(run, "evaluations", {"best": kept}, "error").axes
    assert (axes.lines[1].get_label(), axes.lines[1].get_xdata()[0]) == ("formula search ends", 30)


def test_a_stored_explanation_opens_and_one_of_another_model_is_refused():
    found = load_explanation(STORED.read_bytes(), "It", inputs=4)
    assert sum(found.importances.values()) == pytest.approx(1)
    assert [each.means.shape for each in found.effects] == [(24, 1), (24, 1), (3, 1)]
    assert "Left out column 'lab': it never varies." in found.table_notes
    with pytest.raises(UserError, match="damaged"):
        load_explanation(STORED.read_bytes(), "It", inputs=2)
