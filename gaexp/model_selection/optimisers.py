"""Where L-BFGS takes the place of Levenberg-Marquardt, whose exact curvature can cost too much."""

from typing import TypeVar

from gaexp import limits
from gaexp.objectives.penalties import NoPenalty, WeightDecay
from gaexp.objectives.table import TableObjective
from gaexp.trainers.bp import PATIENCE, Backprop
from gaexp.trainers.progress import UNLIMITED
from gaexp.trainers.trainer import Trainer

T = TypeVar("T", bound=Trainer)

MOST_CURVATURE_COST = 1e7
UNSCALED = 10  # an input that is read as it is and goes beyond this is far from unit size
MOST_DERIVATIVES = 500  # of a classifier, for each row
# An iteration of L-BFGS is far cheaper and gains less, so it is given so many times more.
MORE_ITERATIONS, MORE_PATIENCE = 8, 4
# A small network crosses long plateaus, and its iterations are cheap. So it gets more again: as
# many times more as its rows × weights go into CHEAP, up to MOST_EFFORT.
CHEAP, MOST_EFFORT = 300_000, 8


def curvature_cost(objective: TableObjective) -> int:
    """Roughly how many multiplications the curvature takes for each row."""
    return objective.size**2 * objective.output_count


def is_too_large(objective: TableObjective) -> bool:
    """Whether one step of Levenberg-Marquardt would take seconds, even on a small table.

    A network that does not suit L-BFGS is too large only if its weights alone make it so.
    """
    cost = curvature_cost(objective) if _suits_lbfgs(objective) else objective.size**2
    return cost > MOST_CURVATURE_COST


def prefers_lbfgs(objective: TableObjective) -> bool:
    """Whether the network is too large, or is a classifier that L-BFGS fits as well and sooner.

    Numeric targets keep Levenberg-Marquardt for longer, as only it fits them to many digits.
    """
    outputs = objective.output_count
    derivatives = outputs * (objective.size + 5 * outputs)  # with those of the softmax
    is_large_classifier = objective.loss == "cross_entropy" and derivatives > MOST_DERIVATIVES
    return is_too_large(objective) or (is_large_classifier and _suits_lbfgs(objective))


def _suits_lbfgs(objective: TableObjective) -> bool:
    """L-BFGS needs a cheap gradient, and weights of one scale, which a user's form may not have."""
    has_cheap_gradient = isinstance(objective.penalty, NoPenalty | WeightDecay)
    has_form = bool(objective.network.form) or not objective.scaling.may_guard
    has_raw_input = any(
        (each.center, each.spread) == (0, 1) and max(map(abs, each.seen)) > UNSCALED
        for each in objective.scaling.features
    )
    return has_cheap_gradient and not (has_form or has_raw_input)


def with_lbfgs(trainer: T, objective: TableObjective) -> T:
    """The trainer with L-BFGS in place of Levenberg-Marquardt. Any other trainer stays as it is."""
    if not (isinstance(trainer, Backprop) and trainer.optimizer == "lm"):
        return trainer
    effort = min(max(CHEAP // (len(objective.rows) * objective.size), 1), MOST_EFFORT)
    iterations = min(effort * MORE_ITERATIONS * trainer.iteration_limit, limits.ITERATIONS)
    patience = PATIENCE["lm"] if trainer.patience == "auto" else trainer.patience
    return trainer.but(
        optimizer="lbfgs",
        iterations=iterations if trainer.iteration_limit < UNLIMITED else None,
        patience=effort * MORE_PATIENCE * patience,
    )


def lbfgs_note(asked: Trainer, used: Trainer, objective: TableObjective) -> str:
    """What `with_lbfgs` changed, and why, for a reader who knows neither optimiser."""
    assert isinstance(asked, Backprop) and isinstance(used, Backprop)
    outputs = f" and {objective.output_count:,} outputs" if objective.output_count > 1 else ""
    note = (
        f"With {objective.size:,} weights{outputs}, the usual fine-tuning (Levenberg-Marquardt) "
        "would be slow, so a method with quicker steps (L-BFGS) was used."
    )
    if asked.iteration_limit >= used.iteration_limit:
        return note
    return (
        f"{note} It was allowed {used.iteration_limit:,} steps in place of "
        f"{asked.iteration_limit:,}."
    )
