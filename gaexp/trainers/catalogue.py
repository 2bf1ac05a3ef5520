"""Every trainer, by the `kind` in its config file."""

from gaexp.trainers.ask_tell import AskTell
from gaexp.trainers.bp import Backprop
from gaexp.trainers.cmaes import CMAES
from gaexp.trainers.ga import GA
from gaexp.trainers.hybrid import Hybrid
from gaexp.trainers.trainer import Trainer

TRAINERS: dict[str, type[Trainer]] = {
    trainer.model_fields["kind"].default: trainer
    for trainer in (GA, Backprop, Hybrid, CMAES, AskTell)
}
