"""scikit-learn estimators, which train as `gaexp problem=csv` does and store nothing."""

import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from typing_extensions import override

from gaexp.config.composing import Composer
from gaexp.config.grid import Command, compose_point
from gaexp.config.hydra_api import hydra_with, parse_override
from gaexp.config.overrides import line_for
from gaexp.config.schema import Config
from gaexp.errors import UserError
from gaexp.exports.candidates import front_of
from gaexp.exports.formula import as_text
from gaexp.model_selection.auto import needs_selection
from gaexp.model_selection.front import Front, judged_by
from gaexp.networks.model import decide
from gaexp.objectives.penalties import NoPenalty, WeightDecay
from gaexp.problems.arrays import read_weights
from gaexp.problems.problem import Column, Problem
from gaexp.problems.repeats import copies_as_weights
from gaexp.settings import Plugin
from gaexp.trainers.result import SERIES

_hydra_lock = threading.Lock()  # Hydra has global state, and searches fit on several threads

# The config key that each parameter sets.
_KEYS = {
    "network": "network",
    "formula": "network.formula",
    "bounds": "network.bounds",
    "trainer": "trainer",
    "penalty": "penalty",
    "hidden": "network.hidden",
    "weight_decay": "penalty.strength",
    "loss": "loss",
    "population": "population",
    "generations": "generations",
    "validation_fraction": "problem.validation_fraction",
}


@contextmanager
def _naming_parameters() -> Iterator[None]:
    """Make errors name the estimators' parameters, rather than the config keys behind them."""
    try:
        yield
    except UserError as error:
        names = {key: name for name, key in _KEYS.items()} | {"(problem.group)": "in groups"}
        words = r"\(problem\.group\)|\w+(\.\w+)+"
        error.args = (re.sub(words, lambda word: names.get(word[0], word[0]), str(error)),)
        raise


@contextmanager
def _naming_text(X: ArrayLike, y: ArrayLike | None = None) -> Iterator[None]:
    """If scikit-learn cannot convert text to numbers, say where the text is and what to do."""
    try:
        yield
    except ValueError as error:
        if re.search("could not convert string|Cannot cast", str(error)):
            if found := _first_text(X):
                raise UserError(
                    f"Column {found[0]!r} of X holds text, such as {found[1]!r}, and the inputs "
                    "must be numbers. Drop the column, or encode it with pandas.get_dummies or "
                    "scikit-learn's OneHotEncoder."
                ) from None
            if found := _first_text(y):
                raise UserError(
                    f"y holds text, such as {found[1]!r}. For classes, use gaexp.Classifier."
                ) from None
        raise


def _first_text(table: Any) -> tuple[Any, str] | None:
    """The first column with a cell of text that is not a number, and that text."""
    for name, column in pd.DataFrame(table).items():
        for cell in column[pd.to_numeric(column.astype(object), errors="coerce").isna()]:
            if isinstance(cell, str):
                return name, str(cell)
    return None


class _Estimator(BaseEstimator):
    def __init__(
        self,
        *,
        network: str | None = None,
        hidden: int | Sequence[int] | str | None = None,
        formula: str | Sequence[str] | None = None,
        bounds: dict[str, Sequence[float | None]] | None = None,
        trainer: str | None = None,
        penalty: str | None = None,
        weight_decay: float | str | None = None,
        loss: str | Callable[..., float] | None = None,
        population: int | None = None,
        generations: int | None = None,
        validation_fraction: float | None = None,
        config: dict[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.network = network
        self.hidden = hidden
        self.formula = formula
        self.bounds = bounds
        self.trainer = trainer
        self.penalty = penalty
        self.weight_decay = weight_decay
        self.loss = loss
        self.population = population
        self.generations = generations
        self.validation_fraction = validation_fraction
        self.config = config
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _config(self) -> Config:
        if self.weight_decay is not None and self.penalty not in (None, "auto", "weight_decay"):
            raise UserError(f"weight_decay has no effect with penalty={self.penalty!r}. Drop one.")
        given = {key: getattr(self, name) for name, key in _KEYS.items()}
        for key in {"problem.group", "problem.order", "problem.weight"} & set(self.config or ()):
            raise UserError(f"'{key}' names a file's column. Give fit() groups or sample_weight.")
        given = {key: value for key, value in given.items() if value is not None}
        keys = (self.config or {}) | given
        if not callable(loss := keys.get("loss")):
            return _config_of(tuple(line_for(*each) for each in keys.items()))
        # A function cannot be written as an override, so a name for it stands in until then.
        keys["loss"] = {"_target_": "function"}
        return _config_of(tuple(line_for(*each) for each in keys.items())).but(loss=loss)

    def _seed(self, config: Config) -> int:
        seed = self.random_state
        if not isinstance(seed, Integral):
            return int(check_random_state(seed).randint(2**31))
        return config.but(seed=seed).seed

    @_naming_parameters()
    def _train(
        self,
        x: np.ndarray,
        y: np.ndarray,
        targets: tuple[Column, ...],
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> Self:
        config = self._config()
        selects = needs_selection(config.network, config.penalty)
        needs_each_row = isinstance(config.loss, Plugin) or not isinstance(
            config.penalty, NoPenalty | WeightDecay
        )
        weights = None
        if sample_weight is not None:
            weights = read_weights(sample_weight, len(x), "sample_weight")
        # A formula's standard errors depend on the number of rows, copies included.
        if groups is None and not (needs_each_row or config.network.formulas):
            x, y, weights = copies_as_weights(x, y, weights)
        problem = Problem.from_arrays(
            x,
            y,
            input_names=list(
                getattr(self, "feature_names_in_", [f"x{i}" for i in range(x.shape[1])])
            ),
            classes=bool(targets[0].labels),
            weights=weights,
            groups=groups,
            test_fraction=0,
            validation_fraction=config.problem.validation_fraction if selects else 0,
            split_seed=config.problem.split_seed,
        )
        setup = config.setup(replace(problem, targets=targets))
        setup = replace(setup, always_uses_validation_rows=True)
        setup.check()
        result = setup.train(self._seed(config), effective_n_jobs(self.n_jobs))
        self.model_ = result.model
        self._front = front_of(result)
        for name in ("formula_", "formulas_"):  # a long one takes time, so it waits to be asked for
            self.__dict__.pop(name, None)
        self.history_ = {name: result.series(name) for name in SERIES}
        self.feature_importances_ = np.array(list(result.importances.values()))
        self.notes_ = result.notes
        return self

    @cached_property
    def formula_(self) -> str:
        """The fitted model as a formula."""
        check_is_fitted(self, "model_")
        return as_text(self.model_)

    @cached_property
    def formulas_(self) -> pd.DataFrame:
        """A row for each candidate, under the number that `--pick` would take."""
        check_is_fitted(self, "model_")
        return _as_frame(self._front)

    def _rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "model_")
        with _naming_text(X):
            return validate_data(self, X, dtype=np.float64, reset=False)

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        x = self._rows(X)
        return self.model_.outputs(x)


class Regressor(RegressorMixin, _Estimator):
    """Fits one numeric target or several, and gives the formula.

    A parameter left at None is as in `gaexp problem=csv`, which chooses the network and its
    weight decay on validation rows.

    network, trainer, penalty: options of these config groups, such as "product", "ga", "none".
    hidden: the hidden layers' sizes.  weight_decay: the penalty's strength.
    formula, bounds: your own formula, such as "a*x0/(b+x0)", and bounds such as {"a": (0, None)}.
    loss: a loss's name, such as "absolute", or your own function of outputs and targets.
    population, generations, validation_fraction: the config keys of these names.
    config: any other keys and groups, such as {"network.activation": "relu"}.
    n_jobs: threads; the result does not depend on them.

    Fitting sets `formula_`, `formulas_` (all candidates, as a DataFrame), `model_`, `history_`
    (each series by name), `feature_importances_` and `notes_`.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train. Rows with the same value in `groups` stay on one side of every split."""
        with _naming_text(X, y):
            x, values = validate_data(
                self,
                X,
                y,
                dtype=np.float64,
                ensure_min_samples=2,
                multi_output=True,
                y_numeric=True,
            )
        values = check_array(values, ensure_2d=False, input_name="y")  # refuses a sparse one
        self._flat = values.ndim == 1
        count = 1 if self._flat else values.shape[1]
        return self._train(
            x, values, tuple(map(Column, _target_names(y, count))), sample_weight, groups
        )

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict each row. Where the formula has no value, it gives NaN and a warning."""
        values = self._outputs(X)
        if fault := _undefined_rows(values):
            warnings.warn(f"{fault} They are NaN.", RuntimeWarning, stacklevel=2)
        return values[:, 0] if self._flat else values

    def predict_interval(self, X: ArrayLike, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper limits that hold this share of new rows, each shaped as `predict`."""
        x = self._rows(X)
        with _naming_parameters():
            lower, upper = self.model_.predict_interval(x, level)
        return (lower[:, 0], upper[:, 0]) if self._flat else (lower, upper)

    @override
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class Classifier(ClassifierMixin, _Estimator):
    """Fits two classes or more. Its parameters and attributes are those of Regressor."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train. Rows with the same value in `groups` stay on one side of every split."""
        with _naming_text(X):
            x, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("y has only one class, so there is nothing to learn. Add another.")
        (name,) = _target_names(y, 1)
        return self._train(
            x, indices, (Column(name, tuple(map(str, self.classes_))),), sample_weight, groups
        )

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict each row's class."""
        chosen = decide(self._scores(X))
        return self.classes_[chosen[:, 0].astype(int)]

    # Scores fitted by squared error are no probabilities.
    @available_if(lambda self: (self.loss or (self.config or {}).get("loss")) != "squared")
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's probability, as rows × `classes_`."""
        scores = self._scores(X)
        return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores

    def _scores(self, X: ArrayLike) -> np.ndarray:
        scores = self._outputs(X)
        if fault := _undefined_rows(scores):
            raise UserError(f"{fault} Leave them out, or use network='mlp'.")
        return scores


def _as_frame(offered: Front) -> pd.DataFrame:
    metric, scores = judged_by(offered.candidates)
    rows = [
        {
            "size": round(each.size),
            "validation_rmse": each.validation_rmse,
            metric: score,
            "chosen": each is offered.chosen,
            "formula": as_text(each.model),
            "description": each.description,
            "model": each.model,
        }
        for each, score in zip(offered.candidates, scores, strict=True)
    ]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="pick"))


def _target_names(y: Any, count: int) -> list[str]:
    """Those of a DataFrame or a Series, or else made up."""
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    if len(set(names)) == count and all(isinstance(name, str) for name in names):
        return names
    return ["y"] if count == 1 else [f"y{i}" for i in range(count)]


def _undefined_rows(outputs: np.ndarray) -> str:
    rows = np.flatnonzero(np.isnan(outputs[:, 0]))
    return (
        f"The formula has no value in {len(rows)} row(s), the first at index {rows[0]}: an input "
        "that was always positive is not, or the result overflows."
        if len(rows)
        else ""
    )


@lru_cache(maxsize=256)
def _config_of(lines: tuple[str, ...]) -> Config:
    with _hydra_lock, hydra_with(None) as hydra:
        command = Command([parse_override(line) for line in ("problem=csv", *lines)])
        return compose_point(Composer(hydra), command, [])[0].config
