"""The shipped config files."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# Inside the package once installed, and beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = (
    "problem",
    "network",
    "encoding",
    "selection",
    "crossover",
    "mutation",
    "penalty",
    "trainer",
    "experiment",
)


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))
