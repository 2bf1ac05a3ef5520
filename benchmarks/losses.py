"""What each loss costs to score, and when a GA on the true cost beats gradients on another loss.

python benchmarks/losses.py [speed] [delivery]
"""

import sys
import time

import numpy as np

import gaexp

SEEDS = range(10, 20)


def mean_miss(outputs: np.ndarray, targets: np.ndarray) -> float:
    """About the cheapest loss that a user could write."""
    return np.abs(outputs - targets).mean()


def speed() -> None:
    """Process time for each individual: 500 rows, 10 inputs and 8 tanh units, in float64."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 10))
    for loss in "squared", "absolute", "huber", "worst", mean_miss, "auto", "error_rate", "auc":
        classes = loss in ("auto", "error_rate", "auc")
        y = x[:, 0] > 0 if classes else x[:, 0]
        problem = gaexp.Problem.from_arrays(x, y, classes=classes, test_fraction=0)
        objective = gaexp.objective_for(problem, gaexp.mlp([8]), loss=loss)
        weights, times = rng.normal(size=(1000, objective.size)), []
        for _ in range(15):
            began = time.process_time()
            objective.errors(weights)
            times.append(time.process_time() - began)
        name = "own" if callable(loss) else objective.loss
        print(f"{name:14} {1e6 * min(times) / len(weights):5.1f} µs")


def missed_windows(outputs: np.ndarray, targets: np.ndarray) -> float:
    """How many deliveries come more than five minutes from the promised time."""
    return float(np.sum(np.abs(outputs - targets) > 5))


def delivery() -> None:
    """The example of docs/losses.md, with a new table for each seed and equal evaluations."""
    stop = {"evaluations": 10_000}
    gradients = gaexp.Backprop(optimizer="lm", stop=stop)
    ways = {f"lm on {loss}": (gradients, loss) for loss in ("squared", "huber", "absolute")}
    ga = gaexp.GA(population=200, selection="tournament", crossover="blend", stop=stop)
    ways["ga on the missed windows"] = ga, missed_windows
    shares: dict[str, list[float]] = {name: [] for name in ways}
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        km = rng.uniform(1, 20, 1000)
        held_up = rng.random(1000) < 0.6
        minutes = 10 + 2 * km + rng.normal(0, 2, 1000) + held_up * rng.uniform(0, 90, 1000)
        problem = gaexp.Problem.from_arrays(km[:, None], minutes, test_fraction=0.5)
        for name, (trainer, loss) in ways.items():
            result = gaexp.train(problem, gaexp.mlp([1]), trainer, loss=loss, seed=seed)
            missed = missed_windows(result.model.predict(problem.test.x), problem.test.y)
            shares[name].append(1 - missed / len(problem.test))
    for name, each in shares.items():
        print(f"{name:26} on time: {np.median(each):.0%} ({min(each):.0%} to {max(each):.0%})")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "delivery"]:
        {"speed": speed, "delivery": delivery}[part]()
