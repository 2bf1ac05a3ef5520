"""Islands breed apart, and migrants go round the ring."""

import numpy as np
import pytest
from helpers import plan

import gaexp
from gaexp.config.grid import variants_for
from gaexp.errors import UserError
from gaexp.genetics.migration import Islands, choose_migrants
from gaexp.trainers.driver import Driver
from gaexp.trainers.nsga2 import NSGA2


def test_the_best_of_each_island_replace_the_worst_of_the_next():
    islands = Islands(count=3, migrants=2).compiled(13)
    assert islands.edges.tolist() == [0, 4, 8, 13]
    order = np.array([3, 2, 1, 0, 0, 1, 2, 3, 4, 0, 2, 1, 3])
    choose_migrants(islands, order, origins := np.arange(13))
    assert origins.tolist() == [12, 8, 2, 3, 4, 5, 2, 3, 8, 5, 10, 4, 12]


def searched(*overrides):
    """The first and the last genes of a GA that only selects, on islands of 5, 6 and 6."""
    still = "crossover=none", "mutation=none", "population=17", "islands.count=3"
    setup = plan("problem=iris", "generations=100", "stop.stall=null", *still, *overrides)
    driver = Driver(setup.trainer, setup.objective, (0,))
    first = driver.search.population.genes[0].copy()
    driver.run()
    return first, setup.objective.errors(first), driver.search.population.genes[1]


@pytest.mark.parametrize("selection", ["rank", "roulette", "tournament", "ratio"])
def test_without_migrants_each_island_is_taken_over_by_its_own_best(selection):
    first, errors, last = searched(f"selection={selection}", "islands.migrants=0")
    for island in (slice(0, 5), slice(5, 11), slice(11, 17)):
        assert (last[island] == first[island][errors[island].argmin()]).all()


def test_with_migrants_the_best_of_all_takes_over_every_island():
    first, errors, last = searched("islands.interval=10")
    assert (last == first[errors.argmin()]).all()


@pytest.mark.parametrize(
    "trainer", [{"islands": {"count": 3, "interval": 2}}, {"rewiring": 0.0}], ids=["ga", "nsga2"]
)
def test_an_operators_state_follows_migrants_and_survivors(trainer):
    checked = []

    def marking(genes, rng, state, generation):
        if generation > 1:
            is_marked = state["mark"] == genes[:, 0]
            # Only individuals of the first generation have never been marked.
            checked.append(is_marked | (genes[:, 0] != genes[:, 0].round()))
        genes = genes + rng.normal(size=genes.shape)
        state["mark"] = genes[:, 0] = genes[:, 0].round()
        return genes

    kind = gaexp.GA if "islands" in trainer else NSGA2
    method = kind(population=14, generations=20, crossover="none", mutation=marking, **trainer)
    gaexp.minimise(plan("problem=iris").objective, method)
    assert len(checked) >= 18
    assert np.concatenate(checked).all()


def test_the_best_weights_have_the_reported_error_when_outputs_are_solved():
    keys = "solve_output=true", "islands.count=4", "islands.interval=1", "generations=15"
    setup = plan("problem=diabetes", *keys)
    result = setup.train()
    assert setup.objective.errors(result.weights)[0] == pytest.approx(result.error)


@pytest.mark.parametrize("setting", ["islands.count=26", "elitism=10", "islands.migrants=6"])
def test_islands_that_are_too_small_are_refused(setting):
    count = [] if "count" in setting else ["islands.count=5"]
    with pytest.raises(UserError, match=r"Lower islands\.count, or raise population"):
        plan("problem=xor", *count, setting)


def test_one_island_is_swept_once_whatever_the_interval():
    variants = variants_for(
        "problem=xor", "islands.count=1,2", "islands.interval=5,50", multirun=True
    )
    assert len(variants) == 3
