"""One seed, from a Setup to a Result."""

from gaexp.training.result import Result
from gaexp.training.setup import Setup
from gaexp.training.tasks import TaskResult, TaskSetup, TaskTraining
from gaexp.training.training import Training

AnySetup = Setup | TaskSetup
AnyTraining = Training | TaskTraining
AnyResult = Result | TaskResult

__all__ = [
    "AnyResult",
    "AnySetup",
    "AnyTraining",
    "Result",
    "Setup",
    "TaskResult",
    "TaskSetup",
    "Training",
]
