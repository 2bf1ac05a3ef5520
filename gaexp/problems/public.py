"""Public data sets, from the copies that scikit-learn ships. docs/papers.md credits them.

We read its files ourselves, because importing scikit-learn takes a second.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from gaexp.problems.problem import Column, Problem, Rows
from gaexp.problems.splits import HeldOutFold, split

INPUTS = {
    "iris": "sepal length (cm), sepal width (cm), petal length (cm), petal width (cm)",
    "wine": (
        "alcohol, malic_acid, ash, alcalinity_of_ash, magnesium, total_phenols, flavanoids, "
        "nonflavanoid_phenols, proanthocyanins, color_intensity, hue, "
        "od280/od315_of_diluted_wines, proline"
    ),
    "breast_cancer": (  # the first ten of its 30 statistics of cell nuclei
        "mean radius, mean texture, mean perimeter, mean area, mean smoothness, mean compactness, "
        "mean concavity, mean concave points, mean symmetry, mean fractal dimension"
    ),
    "diabetes": "age, sex, bmi, bp, s1, s2, s3, s4, s5, s6",
}


def load(
    name: str,
    test_fraction: float,
    validation_fraction: float,
    split_seed: int,
    folds: int | None = None,
    fold: int | None = None,
) -> Problem:
    """Return iris, wine, breast_cancer or diabetes, split at random."""
    inputs = tuple(map(Column, INPUTS[name].split(", ")))
    table, target = _read(name)
    rows = Rows(table[:, : len(inputs)], table[:, -1:])
    # Two of the irises have the same measurements. They are two flowers, and so not one group.
    classes, tested = bool(target.labels), HeldOutFold.of(fold, folds)
    parts = split(rows, classes, test_fraction, validation_fraction, split_seed, tested)
    train, validation, test = (rows[part] for part in parts)
    return Problem(inputs, (target,), train, validation, test, fold=tested)


def _read(name: str) -> tuple[np.ndarray, Column]:
    """Return the data set's numbers, with the target last, and the target's column."""
    package = find_spec("sklearn")
    folder = Path(str(package and package.origin)).parent / "datasets" / "data"
    if name == "diabetes":
        parts = [np.loadtxt(folder / f"diabetes_{part}.csv.gz") for part in ("data_raw", "target")]
        return np.column_stack(parts), Column("progression")
    path = folder / ("wine_data.csv" if name == "wine" else f"{name}.csv")
    header, *lines = path.read_text(encoding="utf-8").splitlines()
    _rows, _columns, *classes = header.split(",")
    return np.loadtxt(lines, delimiter=","), Column("class", tuple(classes))
