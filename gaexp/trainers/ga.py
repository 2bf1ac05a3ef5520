"""The genetic algorithm's settings. genetic_search.py runs it, in the loop of evolution.py."""

from typing import Literal, Self

from pydantic import model_validator
from typing_extensions import override

from gaexp.genetics.migration import Islands
from gaexp.settings import Count
from gaexp.trainers.genetic_search import GeneticSearch, GeneticTrainer
from gaexp.trainers.trainer import Context, Search


class GA(GeneticTrainer):
    """The genetic algorithm. An operator is its settings, its name, or a function of your own."""

    kind: Literal["ga"] = "ga"
    elitism: Count
    islands: Islands

    @model_validator(mode="after")
    def _require_room_for_children(self) -> Self:
        if self.elitism >= self.population:
            raise ValueError(
                f"elitism={self.elitism} leaves no room for children in "
                f"population={self.population}. Lower elitism."
            )
        self.islands.require_room(self.population, self.elitism)
        return self

    @override
    def search(self, context: Context) -> Search:
        return GeneticSearch(self, context, self.elitism, self.islands)

    @override
    def unused_keys(self) -> set[str]:
        migration = {"islands.interval", "islands.migrants"} if self.islands.count == 1 else set()
        return GeneticTrainer.unused_keys(self) | migration
