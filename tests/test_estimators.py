import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import plan
from sample_models import evaluated
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from gaexp import Classifier, Regressor, UserError

SMALL = {"network": "mlp", "hidden": 3, "weight_decay": 0.01, "generations": 5, "population": 10}
SMALL |= {"config": {"trainer.polish": 1, "trainer.iterations": 30}}
ORBITS = pd.DataFrame({"a": np.linspace(0.4, 30, 40)})
PERIODS = (ORBITS["a"] ** 1.5).rename("period")


@pytest.mark.parametrize("estimator", [Regressor(**SMALL), Classifier(**SMALL)], ids=type)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(each["status"] == "passed" for each in results) > 40


def test_the_defaults_find_a_law_and_name_its_columns():
    fitted = Regressor().fit(ORBITS, PERIODS)
    assert fitted.formula_ == "period = 1.0 * a**(3/2)"
    with pytest.warns(RuntimeWarning, match="first at index 1"):
        predicted = fitted.predict(pd.DataFrame({"a": [400, -1]}))
    np.testing.assert_allclose(predicted, [8000, np.nan])


@pytest.mark.parametrize(
    ("parameters", "overrides"),
    [
        ({}, ""),
        (
            {"network": "mlp", "hidden": (2, 2), "weight_decay": 0.1, "trainer": "ga"},
            "network=mlp network.hidden=[2,2] penalty.strength=0.1 trainer=ga "
            "problem.validation_fraction=0",
        ),
    ],
)
def test_a_fit_equals_that_of_the_command_line(folder, parameters, overrides):
    ORBITS.assign(period=PERIODS).to_csv("orbits.csv", index=False)
    table = "problem=csv problem.path=orbits.csv problem.target=period problem.test_fraction=0"
    result = plan(*table.split(), *overrides.split()).train(seed=3)
    fitted = Regressor(random_state=3, n_jobs=2, **parameters).fit(ORBITS, PERIODS)
    np.testing.assert_array_equal(fitted.model_.weights, result.model.weights)
    np.testing.assert_array_equal(fitted.history_["best_error"], result.series("best_error"))


def test_several_targets():
    x = np.random.default_rng(0).normal(size=(30, 2))
    y = pd.DataFrame({"total": x.sum(axis=1), "twice": 2 * x[:, 0] + 1})
    fitted = Regressor(network="mlp", hidden=[], penalty="none").fit(x, y)
    np.testing.assert_allclose(fitted.predict([[1, 2]]), [[3, 3]])
    values = evaluated(fitted.formula_, {"x0": 5, "x1": -1})
    assert (values["total"], values["twice"]) == pytest.approx((4, 11))


def test_a_grid_search_over_a_pipeline():
    iris = load_iris()
    species = iris.target_names[iris.target]
    pipeline = make_pipeline(StandardScaler(), Classifier(**SMALL))
    grid = {"classifier__weight_decay": np.array([1e4, 0.01]), "classifier__hidden": [(2,), (3,)]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(iris.data, species)
    assert search.best_params_["classifier__weight_decay"] == 0.01
    assert search.best_score_ > 0.93
    assert search.predict(iris.data[:1]) == ["setosa"]
    assert search.predict_proba(iris.data[:1])[0, 0] > 0.9


def test_squared_error_offers_no_probabilities():
    assert not hasattr(Classifier(loss="squared"), "predict_proba")


def test_no_class_is_made_up():
    fitted = Classifier(**SMALL | {"network": "product"}).fit(ORBITS, PERIODS > 50)
    with pytest.raises(UserError, match="no value in 1 row"):
        fitted.predict(pd.DataFrame({"a": [-1]}))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"network": "prodcut"}, "Did you mean 'product'"),
        ({"population": 1}, "population=1 is not allowed"),
        ({"penalty": "none", "weight_decay": 1}, "weight_decay has no effect"),
        ({"config": {"network.activaton": "relu"}}, "Did you mean|has no key 'network.activaton'"),
        ({"loss": "cross_entropy"}, "is for classes"),
    ],
)
def test_mistakes_are_named(parameters, message):
    with pytest.raises(UserError, match=message):
        Regressor(**parameters).fit(ORBITS, PERIODS)


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"sample_weight": np.ones(5)}, "sample_weight has 5"),
        ({}, {"sample_weight": -np.ones(40), "groups": np.arange(40)}, "sample_weight has -1"),
        ({}, {"sample_weight": np.eye(40)[0]}, r"Add rows\.$"),
        ({}, {"groups": np.zeros(40)}, "1 group in groups.* set validation_fraction to 0"),
        ({"validation_fraction": 0.99}, {}, "lower validation_fraction"),
        ({"validation_fraction": 2}, {}, "validation_fraction"),
    ],
)
def test_errors_name_the_estimators_own_parameters(parameters, arguments, message):
    with pytest.raises(UserError, match=message) as raised:
        Regressor(**parameters).fit(ORBITS, PERIODS, **arguments)
    assert "problem." not in str(raised.value)


@pytest.mark.parametrize("estimator", [Regressor, Classifier])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_column_of_text_is_named(estimator, dtype):
    x = pd.DataFrame({"load": ["1", "2"], "fuel": pd.Series(["95", "98 RON"], dtype=dtype)})
    with pytest.raises(UserError, match=r"'fuel' of X holds text, such as '98 RON'.*OneHotEncoder"):
        estimator().fit(x, [0, 1])


def test_a_regressor_sends_a_target_of_text_to_the_classifier():
    with pytest.raises(UserError, match=r"such as 'low'.*gaexp\.Classifier"):
        Regressor().fit([[1], [2]], pd.Series(["low", "high"]))


def test_mlflow_is_not_imported_and_nothing_is_written(folder):
    script = (
        f"import gaexp, sys; gaexp.Regressor(**{SMALL}).fit([[1], [2], [3]], [1, 4, 9]);"
        "print({'mlflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"set()\n"
    assert not list(folder.iterdir())
