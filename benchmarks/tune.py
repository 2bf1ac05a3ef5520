"""Tune each trainer for experiment=benchmark with equal effort, and write conf/tuned/benchmark/.

python benchmarks/tune.py [TRAINER ...]

Every trainer gets twelve settings, on other seeds, splits and start states than the benchmark's.
The setting with the best mean rank over the problems is kept.
"""

import sys
from collections import defaultdict

from omegaconf import OmegaConf
from scipy.stats import rankdata
from timing import heading, row

from gaexp.config.grid import variants_for
from gaexp.reports.scores import default_metric, sign_of
from gaexp.shipped import CONF

SETTINGS, SEEDS, SPLIT_SEED = 12, range(1000, 1005), 1
GENETIC = "population=20,60 encoding.std=0.5,1.5,5"
SAMPLING = "population=20,60 trainer.sigma=0.03,0.1,0.3"
SWEEPS = {
    "ga": [f"{GENETIC} mutation.std=0.3,1"],
    "bp": [
        "trainer.optimizer=gd,adam trainer.learning_rate=0.01,0.03,0.1,0.3",
        "trainer.optimizer=lm trainer.start=small,range trainer.jog=0.3,1",
    ],
    "hybrid": [f"{GENETIC} trainer.polish=1,5"],
    "cmaes": ["population=10,20,40,80 trainer.sigma=0.03,0.1,0.3"],
    "de": [f"{SAMPLING} trainer.variant=shade,best"],
    "pso": [f"{SAMPLING} trainer.factors=weight,particle"],
    "es": [f"{SAMPLING} trainer.sigma_rate=null,0.02"],
    # Like the others, it is to stop at a task's target, and not go on to prune the policy.
    "nsga2": [f"{GENETIC} trainer.rewiring=0.2,0.8 trainer.patience=1"],
    "random": ["trainer.sigma=0.02,0.03,0.04,0.06,0.08,0.1,0.15,0.2,0.3,0.5,0.7,1"],
}
HEADER = "# @package _global_\n# For experiment=benchmark, written by benchmarks/tune.py.\n"


def tune(trainer: str) -> None:
    given = "experiment=benchmark", f"trainer={trainer}", f"problem.split_seed={SPLIT_SEED}"
    losses = defaultdict(list)  # by setting, what the report ranks by, with lower better
    for sweep in SWEEPS[trainer]:
        fixed = [each for each in sweep.split() if "," not in each]
        for variant in variants_for(*given, *sweep.split(), multirun=True):
            swept = [each for each in variant.label.split() if not each.startswith("problem=")]
            setup = variant.setup()
            for metrics in (setup.train(seed).metrics for seed in SEEDS):
                metric = default_metric(metrics)
                losses[*fixed, *swept].append(sign_of(metric) * metrics[metric])
    assert len(losses) == SETTINGS
    ranks = rankdata(list(losses.values()), axis=0).mean(axis=1)
    best = list(list(losses)[ranks.argmin()])
    text = OmegaConf.to_yaml(OmegaConf.from_dotlist(best))
    (CONF / f"tuned/benchmark/{trainer}.yaml").write_text(HEADER + text)
    row(trainer, " ".join(best), ranks.min(), ranks.max())


if __name__ == "__main__":
    heading("Trainer", "Best setting", "Its mean rank of 12", "The worst's")
    for name in sys.argv[1:] or SWEEPS:
        tune(name)
