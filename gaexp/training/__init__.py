"""One seed, from a Setup to a Result."""

from gaexp.training.result import Result
from gaexp.training.setup import Setup
from gaexp.training.training import Training

__all__ = ["Result", "Setup", "Training"]
