"""Choices of colours, counts and scales, for the figures and for code without Matplotlib."""

# Okabe & Ito's colours and two of Tol's, which suit colour-blind readers.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"),
    *("#56B4E9", "#000000", "#8C8C8C", "#882255", "#999933"),
)
# How many of the best variants a figure shows, on one problem and across problems.
MOST_CURVES, MOST_METHODS = len(COLOURS), 12
LOG_SCALE_FROM = 30  # the ratio of the largest value to the smallest


def colour_of(index: int) -> str:
    """The colour of the method or line with this index. They repeat after the last."""
    return COLOURS[index % len(COLOURS)]


def needs_log_scale(low: float, high: float) -> bool:
    """Whether values from `low` to `high` are positive, and too far apart for a linear axis."""
    return bool(0 < LOG_SCALE_FROM * low < high)
