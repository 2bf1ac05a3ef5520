"""Default gaexp on seven public tables, beside scikit-learn on the same five 80/20 splits.

python benchmarks/tables.py FOLDER [NAME ...]
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import heading, row

from gaexp.config.grid import variants_for
from gaexp.problems.problem import Problem

TABLES = {
    "friedman.dat": "Output",
    "yacht_hydrodynamics.data": "residuary_resistance",
    "concrete.csv": "strength",
    "winequality-red.csv": "quality",
    "auto-mpg.data": "mpg",
    "penguins.csv": "body_mass_g",
    "trees.csv": "Volume",
}
PEERS = {
    "linear": LinearRegression(),
    "MLP": MLPRegressor(max_iter=2000, random_state=0),
    "boosting": GradientBoostingRegressor(n_estimators=500, random_state=0),
}


def peer_rmse(problem: Problem, peer: object) -> float:
    text = [i for i, column in enumerate(problem.inputs) if column.labels]
    columns = ColumnTransformer(
        [("text", OneHotEncoder(handle_unknown="ignore"), text)], remainder=StandardScaler()
    )
    model = TransformedTargetRegressor(make_pipeline(columns, peer), transformer=StandardScaler())
    rows = problem.merged().train
    predicted = model.fit(rows.x, rows.y[:, 0]).predict(problem.test.x)
    return float(np.sqrt(np.mean((predicted - problem.test.y[:, 0]) ** 2)))


def main(folder: str, *names: str) -> None:
    warnings.simplefilter("ignore")
    heading("Table", "gaexp", *PEERS, "Worst split, over linear", "Slowest fit, s")
    for name in names or TABLES:
        rows = []
        for split in range(5):
            (variant,) = variants_for(
                "problem=csv",
                f"problem.path={Path(folder, name)}",
                f"problem.target={TABLES[name]}",
                f"problem.split_seed={split}",
            )
            began = time.perf_counter()
            result = variant.setup().train(workers=2)
            seconds = time.perf_counter() - began
            rows.append(
                [
                    result.metrics["test_rmse"],
                    *(peer_rmse(variant.problem, peer) for peer in PEERS.values()),
                    seconds,
                ]
            )
            print(name, split, np.round(rows[-1], 3), result.notes[0], file=sys.stderr)
        table = np.array(rows)
        worst = (table[:, 0] / table[:, 1]).max()
        row(
            name,
            *(f"{each:.4g}" for each in np.median(table[:, :4], axis=0)),
            worst,
            table[:, 4].max(),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
