"""Groups, order and weights, in every split and every fold."""

import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from helpers import cli, stored_runs
from sklearn import datasets

from gaexp.config.grid import variants_for
from gaexp.errors import UserError
from gaexp.problems import public, table
from gaexp.problems.dates import rank_dates
from gaexp.problems.folds import Folds
from gaexp.problems.problem import Problem

ROW = np.arange(120)  # as the only input, it tells which row went where


def made(x=ROW, y=None, **options):
    y = np.sin(ROW[: len(x)]) if y is None else y
    return Problem.from_arrays(x, y, **{"validation_fraction": 0.2, **options})


def divisions(problem):
    """Each pair of rows that train and rows that judge them."""
    folds = Folds(problem)
    pairs = zip(folds.training, (folds.rows[part] for part in folds.parts), strict=True)
    return [(problem.merged().train, problem.test), *pairs]


def ids(rows):
    return rows.x[:, 0].astype(int)


def inputs_of(rows):
    return set(map(tuple, rows.x))


@pytest.fixture
def load(tmp_path):
    def load(columns, test=None, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "train.csv", index=False)
        if test is not None:
            pd.DataFrame(test).to_csv(tmp_path / "test.csv", index=False)
            options["test_path"] = str(tmp_path / "test.csv")
        return table.load(str(tmp_path / "train.csv"), "y", **options)

    return load


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("keys", ["group", "order", "batches", "staggered", "panel"])
def test_no_split_or_fold_divides_a_group_or_trains_on_later_rows(keys, seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(15, size=120)
    time = {
        "group": None,
        "batches": group + rng.random(120),
        "staggered": group + 3 * rng.random(120),
    }.get(keys, rng.integers(30, size=120))
    problem = made(
        y=rng.integers(2, size=120),
        classes=seed % 2 == 1,
        groups=None if keys == "order" else group,
        order=time,
        validation_fraction=0.2 * (seed % 3 > 0),
        split_seed=seed,
    )
    for training, held in divisions(problem):
        assert len(training) and len(held)
        assert keys == "order" or not set(group[ids(training)]) & set(group[ids(held)])
        assert time is None or time[ids(training)].max() < time[ids(held)].min()
    used = len(problem.merged().train) + len(problem.test)
    assert 0.12 < len(problem.test) / used < 0.36
    if keys in ("staggered", "panel"):
        assert used == 120 or f"Left out {120 - used} of 120 rows" in problem.notes[-1]
    else:
        assert used == 120


def test_every_class_trains_and_is_tested_when_groups_are_of_one_class():
    for seed in range(10):
        problem = made(y=ROW // 40, classes=True, groups=ROW // 8, split_seed=seed)
        assert [set(rows.y[:, 0]) for rows in (problem.train, problem.test)] == [{0, 1, 2}] * 2


def test_a_huge_group_trains():
    for seed in range(10):
        assert len(made(groups=np.maximum(ROW, 79) // 4, split_seed=seed).test) == 24


def test_a_class_that_only_comes_late_is_named():
    problem = made(y=np.where(ROW > 110, "new", np.where(ROW % 2, "a", "b")), order=ROW)
    assert "Class 'new' has no training row" in problem.notes[0]


@pytest.mark.parametrize("shape", [(40, 4), (40, 1)])
def test_copies_of_a_row_stay_together(shape):
    rng = np.random.default_rng(0)
    x, y = np.tile(rng.random(shape), (4, 1)), np.tile(rng.random(40), 4)
    each_its_own = np.arange(160)
    for keys in {}, {"groups": each_its_own}, {"order": each_its_own % 40 * 4 + each_its_own // 40}:
        problem = made(x, y, **keys)
        assert all(not inputs_of(a) & inputs_of(b) for a, b in divisions(problem))
        assert "Repeats stay on one side" in problem.notes[0]


@pytest.mark.parametrize(
    "x",
    [np.repeat([0.1, 1, 3, 10, 30], 24), ROW[:, None] >> np.arange(5) & 1],
    ids=["doses", "bits"],
)
def test_repeats_of_few_combinations_are_split_like_other_rows(x):
    problem = made(x)
    assert inputs_of(problem.test) <= inputs_of(problem.train)
    assert "table's nature" in problem.notes[0]


def test_groups_that_share_their_inputs_by_design_are_not_merged():
    for y in np.sin(ROW), ROW % 20 * 2.0:
        assert len(made(ROW % 20, y, groups=ROW // 20).test) == 20


def test_four_rows_split_and_fold():
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    for keys in {}, {"order": range(4)}, {"groups": range(4)}:
        for share in 0, 0.2:
            folds = Folds(
                made(x, y, classes=True, test_fraction=0, validation_fraction=share, **keys)
            )
            assert len(folds.rows) == 4 and min(map(len, [*folds.training, *folds.parts])) >= 1


@pytest.mark.parametrize("name", public.INPUTS)
def test_public_data_are_what_scikit_learn_loads(name):
    keys = {"scaled": False} if name == "diabetes" else {}
    theirs, ours = getattr(datasets, f"load_{name}")(**keys), public.load(name, 0, 0, 0)
    count = 10 if name == "breast_cancer" else None
    assert [column.name for column in ours.inputs] == list(theirs.feature_names[:count])
    assert ours.classes == tuple(theirs.get("target_names", ()))
    assert np.array_equal(ours.train.x, theirs.data[:, :count])
    assert np.array_equal(ours.train.y[:, 0], theirs.target)


def test_digests_are_those_of_release_0_1_until_a_key_is_set():
    assert public.load("iris", 0.5, 0, 0).digest().startswith("215539eed37b")
    keys = [{}, {"weights": ROW + 1}, {"weights": ROW + 2}, {"order": ROW}, {"groups": ROW}]
    keys.append({"groups": ROW // 2})
    problems = [made(test_fraction=0, validation_fraction=0, **each) for each in keys]
    assert len({problem.digest() for problem in problems}) == len(keys)
    assert made(weights=np.full(120, 7)).digest() == made().digest()


def test_weights_keep_their_ratios_and_have_a_mean_of_one():
    problem = made(weights=ROW % 4 * 5e307)
    assert problem.notes == ("Left out 30 rows of weight 0.",)
    for rows in problem.merged().train, problem.test:
        assert rows.weights == pytest.approx(ids(rows) % 4 / np.mean(ids(rows) % 4))


def test_names_and_classes_come_from_pandas():
    frame = pd.DataFrame({"a": ROW, "b": ROW**2, "kind": ["cat", "ant"] * 60})
    frame["when"] = pd.date_range("2024-01-01", periods=120, tz="UTC")[::-1]
    problem = made(frame[["a", "b"]], frame["kind"], order=frame["when"])
    assert [column.name for column in problem.inputs + problem.targets] == ["a", "b", "kind"]
    assert problem.classes == ("ant", "cat") and problem.test.y[:2, 0].tolist() == [1, 0]
    assert ids(problem.test).tolist() == list(range(24))


def test_arrays_need_neither_pandas_nor_pyarrow():
    code = (
        "import sys; from gaexp.problems.problem import Problem\n"
        "Problem.from_arrays(range(20), range(20), order=[f'{1990 + i}-01' for i in range(20)])\n"
        "print({'pandas', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": ROW[:5]}, "x has 120 rows, but y has 5"),
        ({"x": np.where(ROW == 7, np.nan, ROW)}, "x has a missing.* index 7"),
        ({"x": ["a"] * 120}, "x must hold real numbers"),
        ({"x": [[1, 2], [3]]}, "differ in length"),
        ({"y": ["a", None] * 60}, "y has a missing.* index 1"),
        ({"y": ["a"] * 120}, "only one class"),
        ({"input_names": ["a", "b"]}, "2 name.* for 1 column"),
        ({"weights": ROW - 1}, "-1 at index 0. A weight cannot be negative"),
        ({"weights": ROW * 0}, "Every weight is zero"),
        ({"groups": pd.array(["a", None] * 60, dtype="string")}, "groups has a missing"),
        ({"groups": ROW % 2}, "2 groups"),
        ({"order": ROW * 0}, "1 time"),
        ({"test_fraction": 1}, "test_fraction is 1"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(options, message):
    with pytest.raises(UserError, match=message):
        made(**options)


@pytest.mark.parametrize(
    ("form", "hours"),
    [
        *((form, 7) for form in ("%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M")),
        *((form, 120) for form in ("%d/%m/%Y", "%d-%b-%Y", "%A, %B %d, %Y", "%Y/%m/%d", "%Y%m%d")),
        *((form, 750) for form in ("%b-%y", "%m.%Y", "%Y-%m", "%B %Y")),
        ("%G-W%V", 168),
        ("%I:%M:%S %p", 0.19),
    ],
)
def test_dates_are_ordered_as_people_save_them(load, form, hours):
    rows = np.random.default_rng(0).permutation(120)
    times = [datetime(2019, 12, 20) + timedelta(hours=hours * int(row)) for row in rows]
    columns = {"x": rows, "when": [time.strftime(form) for time in times], "y": np.sin(rows)}
    problem = load(columns, order="when")
    assert sorted(ids(problem.test)) == list(range(96, 120))
    assert len(problem.inputs) == 1 + (form == "%Y%m%d")


def test_zones_count_and_midnight_may_be_left_unwritten():
    times = ["2024-10-27 02:30+02:00", "2024-10-27 02:10+01:00", "2024-10-27", "2024-10-27 0:30Z"]
    assert rank_dates(times, "").tolist() == [1, 2, 0, 1]


def test_day_and_month_need_telling_apart_only_if_the_order_depends_on_it():
    assert rank_dates(["01/03/2024", "01/02/2024", "01/01/2025"], "").tolist() == [1, 0, 2]
    with pytest.raises(UserError, match="which number is the day"):
        rank_dates(["01/03/2024", "02/01/2024"], "")
    with pytest.raises(UserError, match="'01/13/2024', which is no date in the form of '13/01"):
        rank_dates(["13/01/2024", "01/13/2024"], "")
    with pytest.raises(UserError, match="'early', which is no date"):
        rank_dates(["early", "late"], "")
    with pytest.raises(UserError, match="in hours or in minutes"):
        rank_dates(["59:30", "1:00:10"], "")


COLUMNS = {
    "x": ROW,
    "subject": ROW // 10 + 101,
    "site": [f"s{row // 10}" for row in ROW],
    "length": ROW // 40 + 0.5,
    "kelvin": ROW // 10 % 4 * 50 + 300,
    "time": ROW // 3 * 0.1,
    "w": ROW % 3,
    "y": np.sin(ROW),
}


@pytest.mark.parametrize(
    ("options", "absent", "note"),
    [
        ({"group": "subject"}, {"subject"}, "12 groups. It is not an input."),
        ({"group": "site"}, {"site"}, "12 groups. It is not an input."),
        ({"group": "kelvin"}, set(), "4 groups. It is an input too."),
        ({"group": ["length", "kelvin"]}, set(), "12 groups. They are inputs too."),
        ({"group": ["site", "length"]}, {"site"}, "include only 'length'."),
        ({"group": "site", "inputs": list(COLUMNS)[:-1]}, set(), "It is an input too."),
        ({"order": "time"}, set(), "later in 'time' than training rows. It is an input too."),
        ({"weight": "w"}, {"w"}, "That leaves out 40 of 120 rows"),
    ],
)
def test_measurements_stay_inputs_and_ids_and_weights_do_not(load, options, absent, note):
    problem = load(COLUMNS, **options)
    assert set(COLUMNS) - {column.name for column in problem.inputs} == {"y", *absent}
    assert note in " ".join(problem.notes)


def test_a_negative_weight_is_refused_with_its_row(load):
    with pytest.raises(UserError, match="row 4 has the weight -1"):
        load(COLUMNS | {"w": 1 - ROW}, weight="w")


def test_a_test_file_brings_its_weights_and_loses_the_groups_that_train(load):
    frame = pd.DataFrame(COLUMNS)[["x", "site", "w", "y"]]
    problem = load(frame[:95], frame[95:], group="site", weight="w")
    assert ids(problem.test).tolist() == [row for row in range(100, 120) if row % 3]
    assert problem.test.weights / problem.test.weights.min() == pytest.approx(ids(problem.test) % 3)
    assert "their group is in the training file too" in " ".join(problem.notes)
    bare = load(frame[:95], frame[95:][["x", "y"]], group="site", weight="w")
    assert len(bare.test) == 25 and bare.test.weights is None and "lacks 'w'" in bare.notes[-1]


def test_a_test_file_loses_earlier_rows_and_copies(load):
    frame = pd.DataFrame(COLUMNS)[["x", "time", "y"]]
    assert ids(load(frame[:100], frame[100:], order="time").test).min() == 102
    assert ids(load(frame[:100], frame[90:]).test).min() == 100
    with pytest.raises(UserError, match="not later than every training row"):
        load(frame[20:], frame[:20], order="time")


def test_the_command_cannot_score_by_learning_copies_or_groups_by_heart(store):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(20, 4)), columns=[*"abcy"])
    copies = pd.concat([noise] * 4)
    copies.to_csv("copies.csv", index=False)
    near = copies + rng.normal(scale=1e-4, size=copies.shape)
    near.assign(sample=copies.index, w=rng.uniform(1, 2, 80)).to_csv("near.csv", index=False)
    fit = ["problem=csv", "problem.target=y", "network=mlp", "network.hidden=[12]", "penalty=none"]
    assert "Repeats stay on one side" in cli(*fit, "problem.path=copies.csv").stdout
    cli(*fit, "problem.path=near.csv", "problem.group=sample", "problem.weight=w")
    for run in stored_runs(store):
        assert run.data.metrics["train_rmse"] < 0.1 and run.data.metrics["test_rmse"] > 0.5


def test_a_plug_in_problem_keeps_its_keys(tmp_path):
    (tmp_path / "problem").mkdir()
    (tmp_path / "problem/keyed.yaml").write_text("_target_: keyed_problem.make\n")
    (tmp_path / "keyed_problem.py").write_text(
        "import numpy as np\n"
        "from gaexp.problems.problem import Column, Problem, Rows\n"
        "def make():\n"
        "    x = np.arange(4.0)\n"
        "    rows = Rows(x, x, weights=x, groups=x // 2)\n"
        "    return Problem((Column('x'),), (Column('y'),), rows, rows[:0], rows[:0])\n"
    )
    (variant,) = variants_for("problem=keyed", config_dir=tmp_path)
    assert variant.problem.train.weights == pytest.approx([0.5, 1, 1.5])
    assert variant.problem.train.groups.tolist() == [0, 1, 1]
