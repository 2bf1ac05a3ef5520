"""What `gaexp reproduce` needs of each paper."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from gaexp.papers.claims import Claim
from gaexp.papers.evidence import Evidence
from gaexp.reports.page import Block

Runs = TypeVar("Runs")


@dataclass(frozen=True)
class Paper(Generic[Runs]):
    """A paper: the presets to train, and how their runs become its exhibits and graded claims."""

    title: str
    presets: tuple[str, ...]
    runs: Callable[[Evidence], Runs]
    exhibits: Callable[[Runs], Iterator[Block]]
    claims: Callable[[Runs], Iterator[Claim]]
