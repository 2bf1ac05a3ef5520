"""The paper's sweep, glued together from Hydra, evosax and batched MLflow."""

from dataclasses import dataclass
from pathlib import Path

import hydra
import jax
import jax.numpy as jnp
import numpy as np
from hydra.core.config_store import ConfigStore

from peers.evosax_ga import evolution
from peers.only_logging import MlflowClient, log_run

jax.config.update("jax_enable_x64", True)
DATA = Path(__file__).parents[2] / "gaexp/problems/data/cmos_train.csv"


@dataclass
class Config:
    population: int = 100
    rate: float = 0.001


ConfigStore.instance().store("glued", Config)


@hydra.main(None, "glued", version_base="1.3")
def main(config: Config) -> None:
    table = np.loadtxt(DATA, delimiter=",", skiprows=1)
    logs, width = np.log(table[:, :3].T), table[:, 3]
    logs -= logs.mean(axis=1, keepdims=True)

    def error(genes):
        sums = (
            (genes[24:36, None] * jnp.exp(genes[:24].reshape(12, 2) @ logs[:2]))
            .reshape(2, 6, -1)
            .sum(axis=1)
        )
        outputs = np.exp(logs[2]) * sums[0] / sums[1] - genes[36]
        closeness = 1 / (jnp.abs(jnp.diff(outputs)) + 1e-6) - 1 / np.abs(np.diff(width))
        return jnp.sum((outputs - width) ** 2) + 100 * jnp.maximum(closeness, 0).sum()

    # SimpleGA has no bit strings, so the rate sets the size of its Gaussian steps.
    run = jax.jit(evolution(jax.vmap(error), 37, config.population, 500, 10 * config.rate))
    histories = [run(jax.random.key(seed)) for seed in range(30)]  # dispatched without waiting
    client = MlflowClient("sqlite:///runs/mlflow.db")
    for best, mean in histories:
        log_run(client, best.tolist(), mean.tolist())


if __name__ == "__main__":
    main()
