"""Sizes past which gaexp refuses at once. All lie well above real use."""

from gaexp.errors import UserError

POPULATION = 1_000_000
GENERATIONS = 10_000_000
ITERATIONS = 1_000_000_000
WEIGHTS = 1_000_000
ROWS = 100_000_000
RUNS = 100_000


def require_at_most(count: int, limit: int, what: str, cure: str) -> None:
    if count > limit:
        raise UserError(f"{count:,} {what} is over the limit of {limit:,}. {cure}")


def memory_available() -> int:
    import psutil  # not at start-up, which must be quick

    return psutil.virtual_memory().available


def require_memory(needed: int, cure: str) -> None:
    if needed > (available := memory_available()):
        raise UserError(
            f"This needs about {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB "
            f"is free. {cure}"
        )
