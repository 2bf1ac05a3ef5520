"""The runs of the papers' presets, found by what varied."""

from typing import TYPE_CHECKING

from gaexp.errors import UserError
from gaexp.reports.contests import Contest, Sample, gather

if TYPE_CHECKING:
    from gaexp.tracking.reader import Reader


class Evidence:
    def __init__(self, reader: "Reader", sweeps: dict[str, str]) -> None:
        """`sweeps` names the sweep of each preset."""
        self.reader = reader
        self.contests: dict[str, list[Contest]] = {
            preset: gather(reader, reader.sweep(sweep))[0] for preset, sweep in sweeps.items()
        }

    def samples(self, preset: str, *settings: str) -> list[Sample]:
        """The preset's variants that have each of these `key=value` settings."""
        wanted = dict(each.split("=") for each in settings)
        every = [sample for contest in self.contests[preset] for sample in contest.samples]
        return [sample for sample in every if wanted.items() <= sample.params.items()]

    def sample(self, preset: str, *settings: str) -> Sample:
        if not (found := self.samples(preset, *settings)):
            raise UserError(
                f"No run of experiment={preset} {' '.join(settings)} finished, so its claims "
                "cannot be judged. Run `gaexp reproduce --resume`."
            )
        return found[0]
