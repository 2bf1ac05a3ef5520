"""Every trainer in this package, by the `kind` in its config file."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from gaexp.trainers.trainer import Trainer


def _trainers() -> Iterator[type[Trainer]]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        for member in list(vars(import_module(f"{__package__}.{module.name}")).values()):
            is_trainer = isinstance(member, type) and issubclass(member, Trainer)
            if is_trainer and not member.model_fields["kind"].is_required():
                yield member


TRAINERS = {trainer.model_fields["kind"].default: trainer for trainer in _trainers()}
