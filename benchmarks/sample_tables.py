"""Made-up tables of any size, for the benchmarks that time reading and training."""

import numpy as np
import pandas as pd


def sample_table(rows: int, inputs: int, classes: int = 0) -> pd.DataFrame:
    """Inputs x1, x2 and so on, and a noisy target y: a number, or one of so many classes."""
    rng = np.random.default_rng([rows, inputs])
    x = rng.uniform(1, 5, (rows, inputs))
    y = 3 * x[:, 0] / (2 + x[:, 1]) + np.sin(x[:, -1]) + rng.normal(0, 0.05, rows)
    table = pd.DataFrame(x.round(5), columns=[f"x{i + 1}" for i in range(inputs)])
    if classes:
        return table.assign(y=pd.qcut(y, classes, [f"class {i}" for i in range(classes)]))
    return table.assign(y=y.round(5))


def save(table: pd.DataFrame, path: str) -> list[str]:
    """Write the table in the format of the path's suffix, and give the overrides that read it."""
    writers = {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}
    writers[path.rpartition(".")[2]](path, index=False)
    return ["problem=csv", f"problem.path={path}", "problem.target=y"]
