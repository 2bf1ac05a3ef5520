"""Which loss suits which problem, and each loss in NumPy. engine/scoring.py has them in SIMD."""

import numpy as np

from gaexp.errors import UserError
from gaexp.networks.scaling import wanted_outputs
from gaexp.networks.typical import typical_spread
from gaexp.problems.problem import Problem
from gaexp.settings import ChosenLoss, Plugin

HUBER_SHARE = 0.1  # Huber's threshold, as a share of the target's typical spread
LEAST_PROBABILITY = 1e-6  # so that one confident mistake does not make the log loss infinite
WORST_LOSS = 1e100  # finite, so that losses can be averaged and subtracted
FAR = 8  # a miss of more than this many times the median miss is taken for an outlier's

# For each loss that needs one kind of target, a loss for the other kind.
FOR_NUMBERS_INSTEAD = {"cross_entropy": "squared", "error_rate": "absolute", "auc": "absolute"}
FOR_CLASSES_INSTEAD = {"absolute": "error_rate", "huber": "cross_entropy", "worst": "error_rate"}


def loss_for(problem: Problem, loss: ChosenLoss) -> ChosenLoss:
    """The loss with `auto` filled in. One that does not suit the problem is refused."""
    if isinstance(loss, Plugin):
        return loss
    if loss == "auto":
        return "cross_entropy" if problem.classes else "squared"
    if loss in FOR_NUMBERS_INSTEAD and not problem.classes:
        raise UserError(
            f"loss={loss} is for classes, and the target is a number. Use "
            f"loss={FOR_NUMBERS_INSTEAD[loss]}, or problem.task=classes if your table's numbers "
            "are labels."
        )
    if loss in FOR_CLASSES_INSTEAD and problem.classes:
        raise UserError(
            f"loss={loss} is for numbers, and the target has classes. Use "
            f"loss={FOR_CLASSES_INSTEAD[loss]}, or problem.task=regression if your table's labels "
            "are amounts."
        )
    if loss == "relative" and (
        problem.classes or not (problem.train.y.all() and problem.validation.y.all())
    ):
        raise UserError(
            "loss=relative needs a numeric target that is never zero. Use loss=squared."
        )
    return loss


def lacks_gradient(loss: ChosenLoss) -> bool:
    """Whether only a trainer that needs no gradient can minimise this loss."""
    return isinstance(loss, Plugin) or loss in ("worst", "error_rate", "auc")


def stand_in(problem: Problem, loss: ChosenLoss) -> str:
    """The loss itself if it has a gradient, and otherwise the usual one for such a target."""
    found = loss_for(problem, "auto" if lacks_gradient(loss) else loss)
    assert isinstance(found, str)
    return found


def loss_name(loss: ChosenLoss) -> str:
    """The loss as a message names it."""
    return f"the loss '{loss.import_path}'" if isinstance(loss, Plugin) else f"loss={loss}"


def huber_thresholds(problem: Problem) -> np.ndarray:
    """For each target, the miss beyond which Huber's loss is linear. All variants share them."""
    rows = problem.merged().train
    columns = wanted_outputs(problem.targets, rows.y).T
    return HUBER_SHARE * np.array([typical_spread(each, rows.weights) for each in columns])


def huber(misses: np.ndarray, thresholds: np.ndarray | float) -> np.ndarray:
    """Huber's loss over its threshold, which leaves it in the unit of the misses."""
    sizes = np.abs(misses)
    inner = np.minimum(sizes, thresholds)
    return inner / thresholds * (sizes - inner / 2)


def without_excess(misses: np.ndarray) -> np.ndarray:
    """The misses, with those of outliers cut down so that they do not drown the others.

    A model can be exact on most rows and wrong on the rest, so at most a fifth are cut.
    """
    sizes = np.abs(misses)
    median, of_most = np.quantile(sizes, [0.5, 0.8], axis=0, method="lower")
    limits = np.where(of_most > 0, np.maximum(FAR * median, of_most), sizes.mean(axis=0))
    return misses.clip(-limits, limits)


def row_losses(
    loss: str,
    outputs: np.ndarray,
    wanted: np.ndarray,
    scales: np.ndarray | float,
    thresholds: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Each row's loss, before any row weights. A row without a prediction gets WORST_LOSS.

    `outputs` and `wanted` are rows × outputs. Numeric losses measure each output in its own one
    of `scales`, and cross-entropy takes the outputs as probabilities. `thresholds` are Huber's.
    """
    with np.errstate(all="ignore"):
        misses = outputs - wanted
        if loss == "absolute":
            losses = (np.abs(misses) / scales).sum(axis=1)
        elif loss == "huber":
            losses = (huber(misses, thresholds) / scales).sum(axis=1)
        elif loss != "cross_entropy":
            losses = ((misses / (wanted if loss == "relative" else scales)) ** 2).sum(axis=1)
        elif wanted.shape[1] == 1:
            losses = -np.log(np.maximum(1 - np.abs(misses)[:, 0], LEAST_PROBABILITY))
        else:
            losses = -np.log(np.maximum((outputs * wanted).sum(axis=1), LEAST_PROBABILITY))
    return np.fmin(losses, WORST_LOSS)
