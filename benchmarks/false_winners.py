"""How often a verdict names a winner among variants that differ only in their seeds."""

import numpy as np

from gaexp.reports.ranking import rank
from gaexp.reports.scores import Scores

TRIALS = 2000
SEEDS = range(3, 11)
# The chance of each of a few accuracies.
TIES = {"50/50": [0.5, 0.5], "80/20": [0.8, 0.2], "four values": [0.1, 0.2, 0.3, 0.4]}


def false_wins(variants: int, seeds: int, chances: list[float]) -> float:
    """The share of trials in which the leader beats every other variant."""
    rng, wins = np.random.default_rng([variants, seeds]), 0
    for trial in rng.choice(len(chances), (TRIALS, variants, seeds), p=chances):
        ranking = rank(
            [
                Scores(str(label), [{"test_accuracy": value / len(chances)} for value in values])
                for label, values in enumerate(trial)
            ]
        )
        leader, *rest = ranking.standings
        wins += all(ranking.differences[leader, each].favours_first for each in rest)
    return wins / TRIALS


if __name__ == "__main__":
    print("| Variants | Values |", " | ".join(f"{count} seeds" for count in SEEDS), "|")
    print("|---" * (2 + len(SEEDS)) + "|")
    for variants in (2, 3):
        for name, chances in TIES.items():
            rates = (f"{false_wins(variants, seeds, chances):.1%}" for seeds in SEEDS)
            print(f"| {variants} | {name} |", " | ".join(rates), "|", flush=True)
