"""Numbers and names as readers see them."""

import math
from collections.abc import Sequence


def number(value: float) -> str:
    """Three significant digits, or a whole number that is not too long to read."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"


def metric_name(metric: str) -> str:
    return metric.replace("_", " ").replace("rmse", "RMSE").replace("sse", "SSE")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], joiner: str = "and", most: int = 3) -> str:
    if len(names) > most:
        names = [*names[: most - 1], counted(len(names) - most + 1, "other")]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else names[0]
