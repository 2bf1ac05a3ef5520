"""Public data sets, from the copies that scikit-learn ships. docs/papers.md credits them."""

from gaexp.problems.problem import Column, Problem, Rows
from gaexp.problems.splits import HeldOutFold, split


def load(
    name: str,
    test_fraction: float,
    validation_fraction: float,
    split_seed: int,
    folds: int | None = None,
    fold: int | None = None,
) -> Problem:
    """Return iris, wine, breast_cancer or diabetes, split at random."""
    from sklearn import datasets  # slow to import

    if name == "diabetes":
        data, target = datasets.load_diabetes(scaled=False), Column("progression")
    else:
        data = getattr(datasets, f"load_{name}")()
        target = Column("class", tuple(map(str, data.target_names)))
    # Of the 30 statistics of cell nuclei, the first ten are their means.
    count = 10 if name == "breast_cancer" else None
    inputs = tuple(Column(str(column)) for column in data.feature_names[:count])
    rows = Rows(data.data[:, :count].astype(float), data.target[:, None].astype(float))
    # Two of the irises have the same measurements. They are two flowers, and so not one group.
    classes, tested = bool(target.labels), HeldOutFold.of(fold, folds)
    parts = split(rows, classes, test_fraction, validation_fraction, split_seed, tested)
    train, validation, test = (rows[part] for part in parts)
    return Problem(inputs, (target,), train, validation, test, fold=tested)
