"""Structure search: the laws that it finds, those that it refuses to find, and its bookkeeping."""

from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from helpers import cli, plan, series, stored_runs
from sample_models import evaluated

from gaexp import Regressor
from gaexp.exports.formula import as_text
from gaexp.networks.spelling import unused_names
from gaexp.problems.problem import Column, Rows
from gaexp.structure.fitting import Fitting, TooLarge, Workspace
from gaexp.structure.genome import Factor, Term, numbers_in
from gaexp.structure.parts import Parts
from gaexp.structure.population import Individual
from gaexp.structure.residuals import Noise
from gaexp.structure.search import StructureSearch
from gaexp.structure.tidying import tidy
from gaexp.structure.unscaling import in_users_units
from gaexp.structure.variables import ScaledTable
from gaexp.structure.variation import child, newcomer
from gaexp.structure.writing import Writer
from gaexp.sweeps import checkpoints
from gaexp.training import Training

TABLE = "problem=csv", "problem.path=t.csv", "problem.target=y"


def columns_of(ranges, rows, seed=0):
    rng = np.random.default_rng(seed)
    return {name: rng.uniform(*ends, rows) for name, ends in ranges.items()}


def setup_for(columns, *overrides):
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    return plan(*TABLE, *overrides)


def search_on(columns, y):
    x = np.column_stack(list(columns.values()))
    table = ScaledTable(tuple(map(Column, columns)), Rows(x, y[:, None]), 0)
    return StructureSearch(table, is_relative=False, seed=0)


@pytest.mark.parametrize(
    ("law", "ranges", "numbers"),
    [
        ("5 * exp(-0.4 * t)", {"t": (0, 10), "junk": (1, 2)}, 2),
        ("1e7 * exp(-6000 / T)", {"T": (150, 900)}, 2),
        ("a * b / (a + b)", {"a": (1, 9), "b": (1, 9)}, 1),
        ("2.5 * a * b - 1.3 * c**2", dict.fromkeys("abc", (-3, 3)), 2),
        ("3 * r * sin(1.7 * t)", {"r": (1, 5), "t": (0, 6)}, 2),
        ("2e30 * s / (3e-30 + s)", {"s": (1e-31, 2e-29)}, 2),
        ("4 * log(1 + 0.3 * a / b)", {"a": (1, 50), "b": (1, 4)}, 2),
    ],
)
def test_an_exact_law_is_found_and_holds_far_outside_its_rows(folder, law, ranges, numbers):
    columns = columns_of(ranges, 120)
    result = setup_for(columns | evaluated(f"y = {law}", columns)).train()
    wider = columns_of({name: (low, 3 * high) for name, (low, high) in ranges.items()}, 50, 1)
    found, true = (evaluated(text, wider)["y"] for text in (as_text(result.model), f"y = {law}"))
    np.testing.assert_allclose(found, true, rtol=1e-4, atol=1e-6 * np.abs(true).max())
    assert result.model.network.free_count == numbers
    assert "reproduces every row" in result.notes[0]


def test_zeros_and_categories_enter_a_law(folder):
    rng = np.random.default_rng(0)
    dose, kind = rng.integers(0, 30, 120) / 2, rng.choice(["old", "it's new"], 120)
    y = np.where(kind == "old", 2, 3.5) * dose**1.5
    model = setup_for({"dose": dose, "kind": kind, "y": y}).train().model
    new = pd.DataFrame({"dose": [0, 100, 100], "kind": ["old", "old", "it's new"]})
    np.testing.assert_allclose(model.predict(new)[:, 0], [0, 2000, 3500], rtol=1e-6)


def test_each_target_gets_its_own_formula(folder):
    columns = columns_of({"t": (0.1, 5)}, 60)
    columns |= {"y": 2 * np.exp(-0.7 * columns["t"]), "z": 3 * columns["t"] ** 2}
    model = setup_for(columns, "problem.target=[y,z]").train().model
    assert as_text(model) == "y = 2.0 * exp(-0.7 * t)\nz = 3.0 * t**2.0"


@pytest.mark.parametrize(("exponent", "snaps"), [(0.5, True), (0.8, True), (0.52, False)])
def test_an_exponent_snaps_only_if_the_rows_support_it(exponent, snaps):
    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform(0, 5, 150))
    search = search_on({"x": x}, 3 * x**exponent * rng.normal(1, 0.02, 150))
    search.advance()
    ((_, ((_, found),), _),) = search.finalists()[0]
    assert found == pytest.approx(exponent, abs=0.005)
    assert (found == round(found, 1)) == snaps


@pytest.mark.parametrize("rows", [15, 60])
def test_pure_noise_gets_a_constant(folder, rows):
    result = setup_for(columns_of(dict.fromkeys("aby", (1, 2)), rows)).train()
    assert result.model.used_columns == []


def test_a_few_rows_outside_the_searchs_sample_keep_a_formula_from_being_exact(folder):
    x = np.random.default_rng(0).uniform(1, 5, 6000)
    x[:3] = 8, 9, 10
    setup = setup_for({"x": x, "y": np.minimum(3 * x**2, 75)}, "stop.evaluations=30000")
    assert "every row" not in setup.train().notes[0]


def test_an_outlier_is_named_and_gets_no_spike(folder):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, 50)
    y = 2 * x + 3 + rng.normal(0, 0.1, 50)
    y[7] = 77
    result = setup_for({"x": x, "y": y}, "problem.test_fraction=0").train()
    between = np.linspace(1, 10, 2000)
    assert np.abs(result.model.predict(between)[:, 0] - (2 * between + 3)).max() < 5
    assert "1 row, with y = 77." in " ".join(result.notes)


def test_a_law_is_preferred_to_a_clipped_network_of_the_same_form():
    t = np.arange(12.0)[:, None]
    fitted = Regressor().fit(t, (20 + 70 * np.exp(-0.3 * t[:, 0])).round(1))
    assert fitted.predict([[30]]) == pytest.approx(20, abs=0.1)


def test_five_exact_rows_can_carry_three_numbers():
    x = np.arange(1.0, 6)[:, None]
    assert Regressor().fit(x, x[:, 0] ** 2 + x[:, 0] + 1).predict([[10]]) == pytest.approx(111)


def test_inputs_that_never_vary_leave_a_constant():
    y = np.random.default_rng(0).normal(size=20)
    assert Regressor().fit(np.ones((20, 1)), y).predict([[1]]) == pytest.approx(y.mean())


def test_a_coefficient_that_would_underflow_is_not_written_as_zero(folder):
    x = np.random.default_rng(0).uniform(1e30, 2e30, 40)
    training = Training(setup_for({"x": x, "y": 1e-30 * (x / 1e30) ** 10}), 0)
    assert all(
        np.isfinite(training.result(False).error) for _ in training.steps() if training.has_model
    )
    assert training.result().metrics["test_rmse"] < 1e-28


def test_no_time_leaves_only_the_constant():
    x = np.linspace(1, 2, 30)
    search = search_on({"x": x}, x**2)
    search.advance(seconds=0)
    assert [term.is_constant for genome in search.finalists() for term in genome] == [True]


def test_a_genome_with_many_fixed_weights_is_fitted_exactly():
    columns = columns_of(dict.fromkeys("abcdef", (1, 2)), 100)
    x = np.array(list(columns.values()))
    table = search_on(columns, sum(np.exp(0.3 * x[v] * x[v - 1]) for v in range(6))).table
    inner = ((Term(0.5, ((v, 1.0), ((v - 1) % 6, 1.0))),) for v in range(6))
    unused = tuple((v, 0.0) for v in range(6))
    genome = tuple(Term(1.0, unused, (Factor("exp", each),)) for each in inner)
    fitting = Fitting(Workspace(table, Noise(np.ones(100))), genome)
    assert len(fitting.weights) > 70
    assert fitting.descend(100, 200, 1e-9) < 1e-20


X = ((0, 1.0),)


@pytest.mark.parametrize(
    ("genome", "is_safe"),
    [
        ((Term(1.0, (), (Factor("sin", (Term(1.5, X),)),)),), True),
        ((Term(1.0, (), (Factor("sin", (Term(40.0, X),)),)),), False),
        ((Term(1.0, (), (Factor("linear", (Term(-0.9), Term(1.0, X)), -1.0),)),), False),
        ((Term(900.0, ((0, 1.01),)), Term(-899.0, X)), False),
    ],
    ids=["slow sine", "sine between the levels", "pole", "cancelling terms"],
)
def test_what_a_gridded_table_hides_is_not_safe(genome, is_safe):
    x = np.tile([1.0, 2, 3, 4, 5], 20)
    search = search_on({"x": x}, x + np.random.default_rng(0).normal(0, 0.3, 100))
    individual = Individual(genome, 20.0, 1.0, 1.0, 1.0)
    assert search.population.is_safe(individual) == is_safe


def test_tidying_and_writing_keep_a_genomes_value():
    rng, numbers = Random(0), np.random.default_rng(0)
    columns = columns_of({"p": (10, 90), "q": (0.01, 0.05), "s": (-2, 3)}, 40)
    columns |= {"z": numbers.integers(0, 5, 40) * 1.0, "on": numbers.integers(0, 2, 40) * 1.0}
    table = search_on(columns, numbers.uniform(1, 2, 40)).table
    space, shuffled = (
        Workspace(table, Noise(np.ones(40))),
        dict(zip(columns, table.rows.x.T, strict=True)),
    )
    genome, compared = (), 0
    for _ in range(400):
        parts = Parts(table.variables, genome, rng)
        new = child(parts, genome) if genome and numbers_in(genome) < 7 else newcomer(parts)
        try:
            fitting = Fitting(space, new)
        except TooLarge:
            continue
        space.passes[:] = 0, 0  # so that the random start is kept as it is
        fitting.explore(rng)
        values, tidied = fitting.predictions(), tidy(fitting.genome, table.variables)
        if not tidied or not np.abs(values).max() < 1e3:
            continue
        genome, writer = tidied, Writer(tuple(map(Column, columns)), unused_names(columns))
        text = writer.write(in_users_units(genome, table), table)
        with np.errstate(all="ignore"):
            written = evaluated(f"y = {text}", shuffled | writer.values)["y"] / table.size
        np.testing.assert_allclose(written, values, rtol=1e-5, atol=1e-7, err_msg=text)
        compared += 1
    assert compared > 150


def saturating():
    columns = columns_of({"s": (0.1, 20)}, 60)
    noise = np.random.default_rng(1).normal(1, 0.02, 60)
    return columns | {"y": 10 * columns["s"] / (2.5 + columns["s"]) * noise}


def test_workers_and_a_pause_change_nothing(folder):
    setup = setup_for(saturating())
    paused = Training(setup, 3, workers=2)
    for _ in paused.steps():
        if paused.points == 4:
            break
    assert paused.result().model.form
    checkpoints.save(folder / "saved.npz", paused.save(), "")
    resumed = Training(setup, 3, saved=checkpoints.read(folder / "saved.npz"))
    next(steps := resumed.steps())
    assert resumed.points == 5
    list(steps)
    straight = setup.train(3)
    assert resumed.result().history.tobytes() == straight.history.tobytes()
    assert as_text(resumed.result().model) == as_text(straight.model)


def test_a_stored_checkpoint_of_the_search_continues_to_the_law(folder):
    saved = checkpoints.read(Path(__file__).parent / "fixtures/format-3/checkpoint-structure.npz")
    training = Training(setup_for(saturating()), 0, saved=saved)
    next(steps := training.steps())
    assert training.points == 3
    list(steps)
    assert sorted(training.result().model.numbers.values()) == pytest.approx([2.5, 10], rel=0.05)


def test_the_command_logs_the_searchs_generations_and_counts_its_work(store):
    setup_for(saturating())
    assert "y = a * s / (s + b)" in cli(*TABLE).stdout
    (run,) = stored_runs(store)
    metrics = run.data.metrics
    searched = int(metrics["structure_generations"])
    best, average = (np.array(series(store, run, key)) for key in ("best_fitness", "avg_fitness"))
    assert best[:, 0].tolist() == list(range(len(best))) and 1 < searched < len(best)
    assert (average[:searched, 1] < best[:searched, 1]).all()
    assert metrics["evaluations"] > metrics["choice_evaluations"] > 1000 * searched


def test_the_main_job_offers_a_short_formula(store):
    printed = cli("problem=cmos", "generations=20").stdout
    number = printed.partition("--pick ")[2].split()[0]
    formula = cli("formula", "latest", "--pick", number).stdout
    assert formula in printed
    test = plan("problem=cmos").problem.test
    columns = dict(zip(("voltage", "temperature", "conductance"), test.x.T, strict=True))
    assert np.sqrt(np.mean((evaluated(formula, columns)["width"] - test.y[:, 0]) ** 2)) < 1


def test_the_cmos_rows_as_a_table_give_a_formula_that_holds_off_the_grid():
    problem = plan("problem=cmos").problem
    fitted = Regressor(
        config={
            "stop.evaluations": 2_500_000,
            "generations": 20,
            "trainer.restarts": 0,
            "trainer.iterations": 20,
        }
    )
    fitted.fit(problem.train.x, problem.train.y[:, 0])
    assert np.sqrt(np.mean((fitted.predict(problem.test.x) - problem.test.y[:, 0]) ** 2)) < 0.05
