"""What trainer=nsga2 finds at its defaults, on XOR and on breast_cancer."""

import numpy as np
import ours
from timing import heading, row

XOR_SEEDS, SEEDS = 50, 20


def metrics(seeds: int, *lines: str) -> list[dict[str, float]]:
    ready = ours.plan(*lines)
    return [ready.train(seed).metrics for seed in range(seeds)]


if __name__ == "__main__":
    heading("XOR, from", "Solved", "With two hidden units or fewer")
    for hidden in (2, 6, 20):
        runs = metrics(XOR_SEEDS, "problem=xor", "trainer=nsga2", f"network.hidden=[{hidden}]")
        solved = [each for each in runs if each["train_accuracy"] == 1]
        row(f"{hidden} units", len(solved), sum(each["hidden_units"] <= 2 for each in solved))

    heading("breast_cancer", "Connections: median", "Most", "A quarter or fewer", "Test accuracy")
    network = ours.plan("problem=breast_cancer").objective.network
    whole = sum(layer.weights[:, 1:].size for layer in network.layers)
    for trainer in ("nsga2", "ga", "hybrid", "bp"):
        runs = metrics(SEEDS, "problem=breast_cancer", f"trainer={trainer}")
        sizes = np.array([each.get("connections", whole) for each in runs], int)
        accuracies = 100 * np.array([each["test_accuracy"] for each in runs])
        accuracy = f"{accuracies.mean():.1f}% ± {accuracies.std(ddof=1) / np.sqrt(SEEDS):.1f}"
        row(trainer, np.median(sizes), sizes.max(), np.sum(4 * sizes <= whole), accuracy)
