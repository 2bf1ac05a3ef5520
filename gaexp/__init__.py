"""Train small neural networks with genetic algorithms, and find out which method wins."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaexp.errors import UserError
    from gaexp.estimators import Classifier, Regressor
    from gaexp.sweeps.api import run
    from gaexp.tracking.models import open_model

__version__ = "0.1.0"
__all__ = ["Classifier", "Regressor", "UserError", "open_model", "run"]

# Imported on first use: the estimators need no MLflow, and the command line must start quickly.
_HOMES = {
    "Classifier": "estimators",
    "Regressor": "estimators",
    "UserError": "errors",
    "open_model": "tracking.models",
    "run": "sweeps.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gaexp' has no attribute '{name}'")
    return getattr(import_module(f"gaexp.{_HOMES[name]}"), name)
