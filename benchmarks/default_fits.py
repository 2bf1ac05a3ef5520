"""The seconds and the held-out score of default fits, and how they grow with the table.

`python default_fits.py TABLE.csv` times that table instead. Its last column is the target, and its
other columns are numbers.
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import best_of, heading, row

import gaexp

Table = tuple[np.ndarray, np.ndarray]


def clusters(rows: int, inputs: int, classes: int) -> Table:
    """A Gaussian cloud for each class, which a linear model separates best."""
    rng = np.random.default_rng([rows, inputs, classes])
    y = rng.integers(classes, size=rows)
    centres = rng.normal(0, np.sqrt(classes / inputs), (classes, inputs))
    return centres[y] + rng.normal(size=(rows, inputs)), y


def wavy_grid(rows: int, side: int) -> Table:
    """Classes that are the cells of a warped grid, so that only a nonlinear model finds them."""
    x = np.random.default_rng([rows, side]).uniform(-1, 1, (rows, 4))
    warped = x[:, :2] + 0.5 * np.sin(3 * x[:, [1, 2]])
    cells = (warped.argsort(axis=0).argsort(axis=0) * side) // rows
    return x, cells @ [side, 1]


def noisy_law(rows: int, inputs: int) -> Table:
    """A power law of three inputs, with 5% noise."""
    rng = np.random.default_rng([rows, inputs])
    x = rng.uniform(1, 5, (rows, inputs))
    return x, x[:, 0] * np.sqrt(x[:, 1]) / x[:, 2] * rng.normal(1, 0.05, rows)


def tables() -> Iterator[tuple[str, Table]]:
    yield "digits", load_digits(return_X_y=True)
    yield "wavy grid", wavy_grid(2000, 5)
    for shape in [(2000, 10, 5), (20_000, 10, 5), (2000, 100, 5), (2000, 10, 50)]:
        yield "clusters", clusters(*shape)
    for shape in [(500, 4), (5000, 4), (500, 40)]:
        yield "noisy law", noisy_law(*shape)


def given_table(path: str) -> Table:
    table = pd.read_csv(path)
    return table.iloc[:, :-1].to_numpy(float), np.array(table.iloc[:, -1].tolist())


def measure(name: str, x: np.ndarray, y: np.ndarray) -> None:
    """Print gaexp's time and score, and the scores of scikit-learn's defaults."""
    is_numeric = y.dtype.kind == "f"
    train_x, test_x, train_y, test_y = train_test_split(x, y, test_size=0.2, random_state=1)
    ours = (gaexp.Regressor if is_numeric else gaexp.Classifier)(random_state=1, n_jobs=-1)
    seconds = best_of(1, partial(ours.fit, train_x, train_y))
    linear, mlp = (RidgeCV, MLPRegressor) if is_numeric else (LogisticRegression, MLPClassifier)
    peers = [make_pipeline(StandardScaler(), each) for each in (linear(), mlp(random_state=1))]
    with warnings.catch_warnings(action="ignore"):  # that they have not converged
        models = [ours, *(each.fit(train_x, train_y) for each in peers)]
    scores = [float(each.score(test_x, test_y)) for each in models]
    classes = "" if is_numeric else len(set(y))
    chosen = ours.notes_[0].removeprefix("Chose ").partition(",")[0]
    row(name, *x.shape, classes, seconds, *scores, chosen)


def compile_kernels() -> None:
    gaexp.Regressor().fit(*noisy_law(40, 3))
    gaexp.Classifier(network="mlp", hidden=2).fit(*clusters(100, 2, 12))


if __name__ == "__main__":
    compile_kernels()
    print("The score is the accuracy or R² on a fifth of the rows, which the fit does not see.")
    heading(
        "table", "rows", "inputs", "classes", "seconds", "gaexp", "linear", "MLP", "gaexp chose"
    )
    for name, table in [(path, given_table(path)) for path in sys.argv[1:]] or tables():
        measure(name, *table)
