"""A control run beside evosax with gymnax, on one core: seconds, with the best reward."""

from peers import gymnax_control
from timing import best_of, heading, on_one_core, row

import gaexp

HIDDEN, POPULATION, EPISODES, GENERATIONS = 8, 128, 8, 30


def ours(task, precision: str):
    trainer = gaexp.ES(population=POPULATION, generations=GENERATIONS, sigma=0.05)
    network = gaexp.mlp([HIDDEN])
    return lambda: gaexp.train(task, network, trainer, precision=precision).metrics["train_reward"]


def main() -> None:
    on_one_core()
    heading("Task", "gaexp, float32", "gaexp, float64", "evosax and gymnax, float32", "Ratio")
    for name in gymnax_control.NAMES:
        task = gaexp.task(name, episodes=EPISODES, test_episodes=1, target_reward=None)
        sizes = HIDDEN, POPULATION, EPISODES, GENERATIONS
        peer = gymnax_control.prepare(name, task.spreads.tolist(), *sizes)
        runs = ours(task, "float32"), ours(task, "float64"), peer
        rewards, seconds = [run() for run in runs], [best_of(3, run) for run in runs]
        cells = (
            f"{time:.3g} ({reward:.0f})" for time, reward in zip(seconds, rewards, strict=True)
        )
        row(name, *cells, seconds[-1] / seconds[0])


if __name__ == "__main__":
    main()
