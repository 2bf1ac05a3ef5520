"""Training from Python, without Hydra or MLflow. docs/python.md is the guide."""

from collections.abc import Sequence
from typing import Any, overload

from typing_extensions import override

from gaexp import shipped
from gaexp.engine.blas import one_blas_thread
from gaexp.errors import UserError, suggest
from gaexp.exports.domain import require_no_own_code
from gaexp.exports.formula import as_text
from gaexp.exports.sympy_file import sympy_expressions
from gaexp.networks.model import Model
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.objective import Objective
from gaexp.objectives.penalties import AnyPenalty
from gaexp.problems.problem import Problem
from gaexp.settings import (
    Count,
    Defaulted,
    Loss,
    PositiveCount,
    Precision,
    as_plain_data,
    default_values,
)
from gaexp.tasks import catalogue
from gaexp.tasks.settings import TASKS
from gaexp.tasks.task import Task
from gaexp.trainers.driver import Driver
from gaexp.trainers.ga import GA
from gaexp.trainers.result import SearchResult
from gaexp.trainers.trainer import Trainer
from gaexp.training import AnyResult, AnySetup, Result, Setup, TaskResult, TaskSetup


class _Keywords(Defaulted):
    """The keyword arguments of the functions below, which have the defaults of config.yaml."""

    loss: Loss
    penalty: AnyPenalty
    precision: Precision
    seed: Count
    workers: PositiveCount

    @classmethod
    @override
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        return default_values() | {"workers": 1}


def network(option: str = "mlp", /, **keys: Any) -> NetworkSpec:
    """A network of the `network` config group, such as "product", with these keys changed.

    With `layers=[...]`, it has those layers in place of the option's.
    """
    known = {*default_values("network", option)["network"], *NetworkSpec.model_fields}
    for key in keys.keys() - known:
        raise UserError(f"network={option} has no key '{key}'. {suggest(key, known)}")
    layers = {"layers": keys.pop("layers")} if "layers" in keys else {}
    for key in (key for key, value in keys.items() if callable(value)):
        raise UserError(
            f"Give {key} by its name, or your own as {{'_target_': 'module.function'}}."
        )
    values = shipped.defaults("network", option, network=as_plain_data(keys))
    return NetworkSpec(**values["network"] | layers)


def mlp(hidden: Sequence[int] | int | str | None = None, **keys: Any) -> NetworkSpec:
    """A multilayer perceptron with hidden layers of these sizes. Keys include `activation`."""
    return network("mlp", **({} if hidden is None else {"hidden": hidden}), **keys)


def task(option: str, /, **keys: Any) -> Task:
    """A problem without a table, such as "cartpole", "gym" or "fitness", with these keys."""

    def is_task(name: str) -> bool:
        return name in shipped.options("problem") and shipped.problem_keys(name)["kind"] in TASKS

    if not is_task(option):
        tasks = filter(is_task, shipped.options("problem"))
        raise UserError(f"There is no task '{option}'. {suggest(str(option), tasks)}")
    defaults = shipped.problem_keys(option)
    return catalogue.load(TASKS[defaults["kind"]](**defaults | keys))


@overload
def train(
    problem: Problem, network: NetworkSpec, trainer: Trainer | None = None, **keywords: Any
) -> Result: ...
@overload
def train(
    problem: Task, network: NetworkSpec, trainer: Trainer | None = None, **keywords: Any
) -> TaskResult: ...
def train(
    problem: Problem | Task, network: NetworkSpec, trainer: Trainer | None = None, **keywords: Any
) -> AnyResult:
    """Train the network on the problem or the task, by default with the GA.

    The keywords are `seed`, `workers` (1 by default), `loss`, `penalty` and `precision`. They
    mean what the config keys of those names do.
    """
    given = _Keywords(**keywords)
    setup = _setup(problem, network, GA() if trainer is None else trainer, given)
    setup.check()
    return setup.train(given.seed, given.workers)


def objective_for(problem: Problem | Task, network: NetworkSpec, **keywords: Any) -> Any:
    """What `train` would minimise. It gives the errors, gradient and model of any weights."""
    setup = _setup(problem, network, GA(), _Keywords(**keywords))
    if isinstance(setup, Setup) and setup.selects_model:
        raise UserError("An objective needs a fixed network and penalty. Replace each `auto`.")
    return setup.objective


def minimise(
    objective: Objective, trainer: Trainer | None = None, *, seed: int = 0
) -> SearchResult:
    """Search for the weights with the least error, for any Objective."""
    trainer = GA() if trainer is None else trainer
    _require(objective, Objective, "a subclass of gaexp.Objective")
    _require(trainer, Trainer, "gaexp.GA()")
    if trainer.init.fit or trainer.init.run:
        raise UserError("init.fit and init.run need a table. Give Init(weights=...) instead.")
    first = trainer.init.given_weights
    trainer.check(objective, first)
    with one_blas_thread():
        driver = Driver(trainer, objective, (_Keywords(seed=seed).seed,), first)
        result = driver.run()
    if not driver.has_finite_error:
        raise UserError("No weights had a finite error. Check the objective, or start nearer 0.")
    return result


def formula(model: Model) -> str:
    """The model as a formula in its table's names and units, as `gaexp formula` prints it."""
    _require(model, Model, "result.model")
    return as_text(model)


def to_sympy(model: Model) -> dict[str, Any]:
    """A SymPy expression for each target, or for each class's score, by name. It needs SymPy."""
    _require(model, Model, "result.model")
    require_no_own_code(model, "a SymPy expression", "Use gaexp.formula(model).")
    return sympy_expressions(model)


def _setup(
    problem: Problem | Task, network: NetworkSpec, trainer: Trainer, given: _Keywords
) -> AnySetup:
    _require(network, NetworkSpec, "gaexp.mlp([6])")
    _require(trainer, Trainer, "gaexp.GA(), or gaexp.AskTell(optimiser=YourClass)")
    settings = network, trainer, given.loss, given.penalty, given.precision
    if isinstance(problem, Task):
        return TaskSetup(problem, *settings, given.workers)
    _require(problem, Problem, "gaexp.Problem.from_arrays(x, y)")
    return Setup(problem, *settings, getattr(trainer, "ridge", 0.0))


def _require(value: object, kind: type, example: str) -> None:
    if not isinstance(value, kind):
        raise UserError(f"Expected a {kind.__name__}, such as {example}, but got {value!r:.60}.")
