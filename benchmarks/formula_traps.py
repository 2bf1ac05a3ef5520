"""Default gaexp on tables that tempt a search: pure noise, and the gridded CMOS rows.

python benchmarks/formula_traps.py [SEED]
"""

import sys
import time

import numpy as np
from timing import heading, row

import gaexp
from gaexp.config.grid import variants_for

TABLES = 100
DISTRIBUTIONS = "normal", "uniform", "lognormal", "exponential"


def pure_noise(seed: int) -> None:
    rng, formulas, seconds = np.random.default_rng(seed), 0, []
    for _ in range(TABLES):
        rows, columns = rng.choice([20, 50, 100, 200, 500]), rng.integers(1, 7)
        x = getattr(rng, rng.choice(DISTRIBUTIONS))(size=(rows, columns))
        y = getattr(rng, kind := rng.choice(DISTRIBUTIONS))(size=rows)
        began = time.process_time()
        fitted = gaexp.Regressor().fit(x, y)
        seconds.append(time.process_time() - began)
        if fitted.model_.used_columns:
            formulas += 1
            print(rows, columns, kind, fitted.notes_[0], fitted.formula_[:80], file=sys.stderr)
    heading("Tables of noise", "Not a constant", "Mean, s")
    row(TABLES, formulas, np.mean(seconds))


def cmos(seed: int) -> None:
    problem = variants_for("problem=cmos")[0].problem
    fitted = gaexp.Regressor(random_state=seed).fit(problem.train.x, problem.train.y[:, 0])
    heading("Fitted numbers", "Chosen", "Test RMSE off the grid, µm")
    for candidate in fitted.formulas_.itertuples():
        misses = candidate.model.predict(problem.test.x) - problem.test.y
        row(candidate.size, candidate.chosen, np.sqrt(np.mean(misses**2)))


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    cmos(seed)
    pure_noise(seed)
