"""Islands: sub-populations that breed apart, and now and then exchange their best individuals."""

from typing import Any

from typing_extensions import override

from gaexp.settings import Count, Defaulted, PositiveCount, default_values


class Islands(Defaulted):
    """How the GA's population is divided. conf/config.yaml explains the keys."""

    count: PositiveCount
    interval: PositiveCount
    migrants: Count

    @classmethod
    @override
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        return default_values()["islands"]
