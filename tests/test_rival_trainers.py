"""de, pso, es, random and cmaes, on functions whose minimum is known and on awkward ones."""

import numpy as np
import pytest
from helpers import plan
from scipy import stats

import gaexp
from gaexp.engine import noise
from gaexp.engine.scoring import NORMALISED
from gaexp.errors import UserError
from gaexp.trainers.driver import Driver, generator

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LEARNERS = {
    "shade": gaexp.DE,
    "classic": lambda **keys: gaexp.DE(variant="classic", **keys),
    "best": lambda **keys: gaexp.DE(variant="best", differential_weight=0.7, **keys),
    "pso": gaexp.PSO,
    "es": gaexp.ES,
    "cmaes": gaexp.CMAES,
}
METHODS = LEARNERS | {"random": gaexp.RandomSearch}
KINDS = "de", "pso", "es", "random", "cmaes"
MINIMUM = np.array([1.0, -2, 0.5, 3, -1])


class Function(gaexp.Objective):
    """Any function of a matrix of weights, which may be negative. It keeps what it was asked."""

    size = len(MINIMUM)

    def __init__(self, function):
        self.function, self.asked = function, []

    def errors(self, weights):
        self.asked.append(np.array(weights))
        return self.function(weights)

    def scorer(self, population, workers, solve, out_of_time):
        def score(weights, which, scores):
            scores[:, which] = self.errors(weights[which])
            if self.is_reward:  # it has no target to fall short of
                scores[NORMALISED, which] = np.nan

        return score


class Reward(Function):
    is_reward = True


def bowl(weights):
    return (weights - MINIMUM) ** 2 @ np.geomspace(1, 100, len(MINIMUM))


def rosenbrock(w):
    return (100 * (w[:, 1:] - w[:, :-1] ** 2) ** 2 + (1 - w[:, :-1]) ** 2).sum(axis=1)


def rastrigin(weights):
    shifted = weights - MINIMUM
    return (shifted**2 + 10 * (1 - np.cos(2 * np.pi * shifted))).sum(axis=1)


def flat(weights):
    return np.ones(len(weights))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_minimum_is_found_beside_infinite_errors_and_below_zero(name):
    objective = Reward(lambda w: np.where(w[:, 0] < 0, np.inf, bowl(w) - 7))
    result = gaexp.minimise(objective, METHODS[name](population=41, generations=200))
    np.testing.assert_allclose(result.weights, MINIMUM, atol=1e-3)
    assert result.series("best_fitness").max() == pytest.approx(7)


@pytest.mark.parametrize("name", ["shade", "cmaes"])
def test_the_methods_that_adapt_follow_a_curved_valley(name):
    result = gaexp.minimise(Function(rosenbrock), METHODS[name](population=30, generations=400))
    np.testing.assert_allclose(result.weights, 1, atol=1e-3)


def test_shade_learns_that_a_separable_function_wants_a_low_crossover_rate():
    trainer = gaexp.DE(population=40, generations=300)
    adapting, fixed = (
        np.median([gaexp.minimise(Function(rastrigin), each, seed=seed).error for seed in range(3)])
        for each in (trainer, trainer.but(variant="classic"))
    )
    assert adapting < 1e-6 < fixed


def test_cmaes_learns_a_rotated_ellipsoid_as_soon_as_the_library_does():
    rotation = stats.ortho_group.rvs(len(MINIMUM), random_state=0)
    objective = Function(lambda w: ((w - MINIMUM) @ rotation) ** 2 @ np.geomspace(1, 1e6, 5))
    trainer = gaexp.CMAES(population=10, stop=gaexp.Stop(error=1e-9))
    ours, theirs = (
        [gaexp.minimise(objective, trainer.but(library=library), seed=seed) for seed in range(4)]
        for library in (False, True)
    )
    assert {result.stop_reason for result in ours + theirs} == {"error_target"}
    assert sum(len(each.history) for each in ours) < 1.2 * sum(len(each.history) for each in theirs)


def test_restarts_double_the_population_four_times_and_then_end():
    objective = Function(flat)
    result = gaexp.minimise(objective, gaexp.CMAES(population=5, restarts=6))
    assert list(dict.fromkeys(map(len, objective.asked))) == [5, 10, 20, 40, 80]
    assert result.stop_reason == "converged"


def test_restarts_leave_a_local_minimum_and_keep_to_the_budget():
    trainer = gaexp.CMAES(population=10, restarts=100, stop=gaexp.Stop(evaluations=40_000))
    once, again = (
        gaexp.minimise(Function(rastrigin), each) for each in (trainer.but(restarts=0), trainer)
    )
    assert again.error < 1e-9 < 0.9 < once.error
    assert (once.stop_reason, again.stop_reason) == ("converged", "evaluation_budget")
    assert 40_000 - 160 < again.metrics["evaluations"] <= 40_000


@pytest.mark.parametrize("name", ["random", "es"])
def test_random_search_and_es_on_a_plateau_keep_drawing_from_the_first_gaussian(name):
    objective = Function(flat)
    init = gaexp.Init(weights=MINIMUM.tolist())
    gaexp.minimise(objective, METHODS[name](population=31, generations=60, sigma=0.25, init=init))
    z = (np.concatenate(objective.asked[1:]) - MINIMUM) / (0.25 * 16)
    assert stats.kstest(z.ravel(), "norm").pvalue > 1e-3
    assert len(np.unique(z, axis=0)) == len(z)


def test_the_quick_normal_numbers_are_normal_and_independent():
    count, rng = 100_003, generator(0)
    pairs = noise.room_for_pairs(count)
    noise.fill_normal(pairs, count, rng)
    first, second = pairs[:, :count].astype(float)
    noise.fill_normal(pairs, count, rng)
    series = np.array([first, second, np.roll(first, 1), pairs[0, :count]])
    assert min(stats.kstest(each, "norm").pvalue for each in series) > 1e-3
    assert np.abs(np.corrcoef([*series, *series**2]) - np.eye(8)).max() < 0.015


@pytest.mark.parametrize("name", METHODS)
def test_the_start_is_scored_and_a_budget_is_kept(name):
    init, stop = gaexp.Init(weights=MINIMUM.tolist()), gaexp.Stop(evaluations=100)
    objective = Function(bowl)
    result = gaexp.minimise(objective, METHODS[name](population=7, init=init, stop=stop))
    assert result.weights.tolist() == MINIMUM.tolist()
    assert result.metrics["evaluations"] == sum(map(len, objective.asked)) == 98


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("population", [2, 3, 4, 5])
def test_tiny_populations_work_or_are_refused(name, population):
    if population < 4 and name not in ("pso", "es", "random"):
        with pytest.raises(UserError, match="at least four individuals"):
            METHODS[name](population=population)
        return
    result = gaexp.minimise(Function(bowl), METHODS[name](population=population, generations=40))
    assert result.error < result.series("best_error")[0]


@pytest.mark.parametrize("name", METHODS)
def test_a_search_that_diverges_stays_finite(name):
    objective = Reward(lambda weights: -weights.sum(axis=1))
    gaexp.minimise(objective, METHODS[name](population=6, generations=200, sigma=1e29))
    assert np.isfinite(np.concatenate(objective.asked)).all()


@pytest.mark.parametrize("name", METHODS)
def test_resuming_at_every_few_steps_equals_one_straight_run(name):
    objective = Function(lambda weights: np.floor(bowl(weights) / 30))  # cmaes restarts on it
    trainer = METHODS[name](population=9, generations=90)
    straight, driver = (Driver(trainer, objective, (0,)) for _ in range(2))
    while not driver.context.counters["stop"]:
        for _ in range(11):
            next(driver.steps(), None)
        saved, driver = driver.save(), Driver(trainer, objective, (0,))
        driver.restore(saved)
    assert driver.result().history.tobytes() == straight.run().history.tobytes()
    assert name != "cmaes" or len(objective.asked[-1]) > 9


@pytest.mark.parametrize("kind", KINDS)
def test_the_compiled_loop_on_one_worker_equals_the_python_loop_on_three(kind):
    setup = plan("problem=spirals", f"trainer={kind}", "population=400", "generations=4")
    assert callable(setup.objective.scorer(400, 3, False, None))
    one, three = setup.train(0, workers=1), setup.train(0, workers=3)
    assert one.history.tobytes() == three.history.tobytes()
    np.testing.assert_array_equal(one.model.weights, three.model.weights)


@pytest.mark.parametrize("kind", KINDS)
def test_solved_outputs_belong_to_the_weights_that_are_kept(kind):
    setup = plan("problem=continuous_xor", f"trainer={kind}", "solve_output=true", "generations=9")
    result = setup.train()
    assert setup.objective.errors(result.weights)[0] == pytest.approx(result.error)
    assert result.error == result.series("best_objective").min()
