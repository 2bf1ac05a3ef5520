"""The paper's own numbers, and our runs of its experiments."""

import numpy as np

from gaexp.errors import UserError
from gaexp.papers.evidence import Evidence
from gaexp.reports import landscape
from gaexp.reports.comparisons import Run, predictions_of
from gaexp.reports.rebuilding import Solution, rebuild

# The paper's Tables 1 to 3. Each has these widths, at 3 V and 303 K.
WIDTHS = np.array([2, 3, 4, 6, 8, 12, 16, 24])
TABLE_1 = [1.026, 3.806, 6.593, 12.04, 17.52, 28.51, 39.51, 61.52]
TABLE_2 = [9.179998, 9.183343, 9.186628, 9.193188, 9.199744, 9.212848, 9.225952, 9.252160]
TABLE_3 = [1.959561, 2.804309, 4.101839, 5.501904, 7.928023, 12.300184, 14.906841, 23.877340]
CORRECT = float(np.sqrt(np.mean((TABLE_3 - WIDTHS) ** 2)))  # the RMSE of their best network
RMSE = "train_rmse"
# The presets for unscaled and for scaled inputs, from a random and from a seeded population.
SETTINGS = {"raw": "janson_trap", "scaled": "janson_penalty"}
SEEDED = {"raw": "janson_trap_seeded", "scaled": "janson_seeded"}
PRESETS = (
    *SETTINGS.values(),
    *SEEDED.values(),
    "janson_parameters",
    "janson_bp",
    "janson_hybrid",
)


class JansonRuns:
    """The runs of the presets, sorted as the claims and the figures need them."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.plain, self.penalised = (
            {name: evidence.sample(preset, penalty) for name, preset in SETTINGS.items()}
            for penalty in ("penalty=none", "penalty=adjacent")
        )
        self.seeded = {name: evidence.sample(preset) for name, preset in SEEDED.items()}
        self.grid = {
            (size, rate): evidence.sample(
                "janson_parameters", f"population={size}", f"mutation.rate={rate}"
            )
            for rate in (0.001, 0.01)
            for size in (100, 30)
        }
        self.descents = {
            start: evidence.sample("janson_bp", f"trainer.start={start}")
            for start in ("range", "small")
        }
        self.methods = {
            (trainer, optimizer): evidence.sample(
                "janson_hybrid", f"trainer={trainer}", f"trainer.optimizer={optimizer}"
            )
            for optimizer in ("gd", "lm")
            for trainer in ("bp", "hybrid")
        }
        self.minima = {name: self._minima(name) for name in SETTINGS}
        self.lines = {name: landscape.line(ends, 901) for name, ends in self.minima.items()}

    def _minima(self, setting: str) -> dict[str, Solution]:
        """As in the paper: a typical run without the penalty, and the best run with it."""
        runs = {
            "local minimum": self.plain[setting].median_run(RMSE),
            "global minimum": self.penalised[setting].best_first(RMSE)[0],
        }
        minima = {name: rebuild(self.evidence.store, run.stored) for name, run in runs.items()}
        local, best = minima.values()
        if np.array_equal(local.weights, best.weights):
            raise UserError(
                "The runs with and without the penalty ended at the same weights, so there are "
                "no two minima to compare. Raise --generations."
            )
        return minima

    def outputs(self, run: Run) -> list[np.ndarray]:
        """The expected and the calculated widths of the training rows."""
        return [
            each[:, 0]
            for each in predictions_of(self.evidence.store, run.stored)["splits"]["train"]
        ]
