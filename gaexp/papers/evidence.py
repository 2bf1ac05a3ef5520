"""The runs of the papers' presets, found by what varied."""

from typing import TYPE_CHECKING

from gaexp.errors import UserError
from gaexp.reports.comparisons import Comparison, Sample
from gaexp.reports.gathering import gather
from gaexp.reports.wording import counted

if TYPE_CHECKING:
    from gaexp.tracking.store import Store


class Evidence:
    """The finished runs of each preset, grouped by problem and variant."""

    def __init__(self, store: "Store", sweeps: dict[str, str]) -> None:
        """`sweeps` names the sweep of each preset."""
        self.store = store
        self.comparisons: dict[str, list[Comparison]] = {
            preset: gather(store, store.sweep(sweep))[0] for preset, sweep in sweeps.items()
        }

    def samples(self, preset: str, *settings: str) -> list[Sample]:
        """The preset's variants that have each of these `key=value` settings."""
        wanted = dict(each.split("=") for each in settings)
        every = [sample for comparison in self.comparisons[preset] for sample in comparison.samples]
        return [sample for sample in every if wanted.items() <= sample.params.items()]

    def sample(self, preset: str, *settings: str) -> Sample:
        """The preset's first variant that has these settings. It must have a finished run."""
        if not (found := self.samples(preset, *settings)):
            raise UserError(
                f"No run of experiment={preset} {' '.join(settings)} finished, so its claims "
                "cannot be judged. Run the same command again with --resume."
            )
        return found[0]


def remedies(sample: Sample) -> str:
    """What a gradient method was allowed to do when stuck, in words."""
    jogs, restarts = (int(sample.params[f"trainer.{key}"]) for key in ("jogs", "restarts"))
    if not jogs and not restarts:
        return "one descent from one random start"
    return f"up to {counted(restarts, 'restart')}, and {counted(jogs, 'jog')} for each start"
