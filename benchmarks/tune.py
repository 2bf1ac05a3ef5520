"""Tune each trainer for experiment=benchmark with equal effort, and write conf/tuned/.

python benchmarks/tune.py [TRAINER ...]

Every trainer gets twelve settings, on other seeds, splits and start states than the benchmark's.
The setting with the best mean rank over the problems is kept.
"""

import sys
from itertools import product

import numpy as np
import yaml
from omegaconf import OmegaConf
from scipy.stats import rankdata
from timing import heading, row

from gaexp.config.grid import variants_for
from gaexp.reports.scores import default_metric, sign_of
from gaexp.shipped import CONF

SETTINGS, SEEDS, SPLIT_SEED = 12, (1000, 1001), 1
SIGMAS, POPULATIONS = [0.03, 0.1, 0.3], [20, 60]
GENETIC = {"population": POPULATIONS, "encoding.std": [0.5, 1.5, 5], "mutation.std": [0.3, 1]}
SAMPLING = {"population": POPULATIONS, "trainer.sigma": SIGMAS}
GRIDS = {
    "ga": GENETIC,
    "nsga2": GENETIC,
    "hybrid": {"population": POPULATIONS, "encoding.std": [0.5, 1.5, 5], "trainer.polish": [1, 5]},
    "bp": {
        "trainer.optimizer": ["gd", "adam", "lm"],
        "trainer.learning_rate": [0.02, 0.1],
        "trainer.start": ["small", "range"],
    },
    "cmaes": {"population": [10, 20, 40, 80], "trainer.sigma": SIGMAS},
    "de": SAMPLING | {"trainer.variant": ["shade", "best"]},
    "pso": SAMPLING | {"trainer.max_speed": [0.02, 0.1]},
    "es": SAMPLING | {"trainer.sigma_rate": [None, 0.02]},
    "random": {"trainer.sigma": np.geomspace(0.02, 1, SETTINGS).round(3).tolist()},
}


def losses(trainer: str, setting: dict) -> list[float]:
    """For each problem and seed, the metric that the report ranks by. Lower is better."""
    lines = [f"{key}={'null' if value is None else value}" for key, value in setting.items()]
    given = "experiment=benchmark", f"trainer={trainer}", f"problem.split_seed={SPLIT_SEED}"
    runs = (
        variant.setup().train(seed).metrics
        for variant in variants_for(*given, *lines)
        for seed in SEEDS
    )
    return [sign_of(metric := default_metric(each)) * each[metric] for each in runs]


def tune(trainer: str) -> None:
    grid = GRIDS[trainer]
    settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    assert len(settings) == SETTINGS
    ranks = rankdata([losses(trainer, each) for each in settings], axis=0).mean(axis=1)
    best, tree = settings[ranks.argmin()], OmegaConf.create()
    for key, value in best.items():
        OmegaConf.update(tree, key, value)
    text = yaml.safe_dump(OmegaConf.to_container(tree), sort_keys=False)
    header = "# @package _global_\n# For experiment=benchmark, written by benchmarks/tune.py.\n"
    (CONF / "tuned").mkdir(exist_ok=True)
    (CONF / "tuned" / f"{trainer}.yaml").write_text(header + text)
    row(
        trainer, " ".join(f"{key}={value}" for key, value in best.items()), ranks.min(), ranks.max()
    )


if __name__ == "__main__":
    heading("Trainer", "Best setting", "Its mean rank of 12", "The worst's")
    for name in sys.argv[1:] or GRIDS:
        tune(name)
