"""The rows of each fold of problem.folds, and the variants that a command expands into."""

from pathlib import Path

import numpy as np
import pytest

from gaexp import UserError
from gaexp.config.grid import variants_for
from gaexp.problems.rows import Rows
from gaexp.problems.splits import HeldOutFold, split

pytestmark = pytest.mark.usefixtures("folder")


def every_fold(rows, folds, stratify=False, validation=0.0):
    return [
        split(rows, stratify, 0.2, validation, 0, HeldOutFold(n + 1, folds)) for n in range(folds)
    ]


def rows_of(y, **keys):
    return Rows(np.arange(len(y))[:, None] * 1.0, np.array(y, float)[:, None], **keys)


def table(lines):
    Path("table.csv").write_text("\n".join(["x,day,y", *lines]))
    return "problem=csv", "problem.path=table.csv", "problem.target=y"


@pytest.mark.parametrize("folds", [2, 3, 5])
def test_each_row_is_tested_once_with_the_classes_in_proportion(folds):
    y = np.repeat([0, 1, 2], [30, 30, 60])
    parts = every_fold(rows_of(y), folds, stratify=True, validation=0.25)
    assert sorted(np.concatenate([test for *_, test in parts])) == list(range(120))
    for train, validation, test in parts:
        assert sorted([*train, *validation, *test]) == list(range(120))
        assert len(validation) == round(0.25 * (120 - len(test)))
        assert (np.bincount(y[test]) * folds).tolist() == [30, 30, 60]


@pytest.mark.parametrize("sizes", [[3] * 10, [100, 2, 2, 2], [2, 2, 2, 100], [2, 50, 2, 50, 2]])
def test_groups_stay_whole_and_no_fold_is_empty(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    parts = every_fold(rows_of(groups, groups=groups), 4)
    assert sorted(np.concatenate([test for *_, test in parts])) == list(range(len(groups)))
    assert all(len(test) and not set(groups[train]) & set(groups[test]) for train, _, test in parts)


def test_with_an_order_each_fold_tests_the_next_period():
    order = np.random.default_rng(0).permutation(np.arange(80) // 2)
    for n, (train, validation, test) in enumerate(
        every_fold(rows_of(order, order=order), 3, validation=0.2), 1
    ):
        assert set(order[test]) == set(range(10 * n, 10 * n + 10))
        assert set(order[validation]) == set(range(8 * n, 10 * n))
        assert set(order[train]) == set(range(8 * n))


@pytest.mark.parametrize("groups", [np.arange(400) % 20, np.arange(400) // 7])
def test_with_groups_and_an_order_both_rules_hold(groups):
    order = np.arange(400) // 4
    parts = every_fold(rows_of(order, groups=groups, order=order), 4)
    tested = np.concatenate([test for *_, test in parts])
    assert len(set(tested)) == len(tested)
    for train, _, test in parts:
        assert order[train].max() < order[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_repeated_rows_of_a_table_stay_in_one_fold():
    lines = [f"{x / 7},{x * x % 11},{x**2}" for x in range(30)] * 2
    problems = [each.problem for each in variants_for(*table(lines), "problem.folds=3")]
    assert sum(len(each.test) for each in problems) == 60
    assert not any(set(each.test.x[:, 0]) & set(each.merged().train.x[:, 0]) for each in problems)


def test_the_folds_share_a_label_and_one_can_be_run_alone():
    found = variants_for("problem=iris,xor", "problem.folds=3", multirun=True)
    assert [(each.label, each.params.get("problem.fold")) for each in found] == [
        *(("problem=iris", fold) for fold in "123"),
        ("problem=xor", None),
    ]
    (alone,) = variants_for("problem=iris", "problem.folds=3", "problem.fold=2")
    assert [each.digest == alone.digest for each in found] == [False, True, False, False]


def test_a_fold_is_not_taken_for_the_single_split_with_the_same_rows():
    (single,), (fold, _) = (
        variants_for("problem=iris"),
        variants_for("problem=iris", "problem.folds=2"),
    )
    assert np.array_equal(single.problem.test.x, fold.problem.test.x)
    assert single.digest != fold.digest


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("problem=xor problem.folds=3", "is for problem=csv and the public data sets"),
        ("problem=iris problem.folds=1", "problem.folds"),
        ("problem=iris problem.fold=2", "no fold 2 of problem.folds=null"),
        ("problem=iris problem.folds=3 problem.fold=4", "no fold 4 of problem.folds=3"),
        ("problem=iris problem.folds=151", "150 rows, which is too few"),
        ("problem.folds=3 problem.test_path=table.csv", "Leave one of them out"),
        ("problem.folds=5 problem.group=day", "4 groups .* too few for problem.folds=5"),
        ("problem.folds=4 problem.order=day", "4 times .* too few for problem.folds=4"),
    ],
)
def test_folds_that_cannot_be_made_are_refused(overrides, message):
    own = table(f"{x / 7},{x % 4},{x**2}" for x in range(40))
    with pytest.raises(UserError, match=message):
        variants_for(*(() if overrides.startswith("problem=") else own), *overrides.split())


@pytest.mark.parametrize("seed", range(8))
def test_no_row_is_tested_twice_when_each_fold_chooses_among_inputs_with_gaps(seed):
    rng = np.random.default_rng(seed)
    x, weak = rng.integers(60, size=100), rng.normal(size=100)
    y = x + 0.3 * weak + rng.normal(size=100)
    cells = np.where(rng.random(100) < 0.3, "", weak.astype(str))
    lines = [f"{a},{b},{c}" for a, b, c in zip(x, cells, y, strict=True)]
    problems = [each.problem for each in variants_for(*table(lines), "problem.folds=5")]
    tested = np.concatenate([each.test.y[:, 0] for each in problems])
    assert len(set(tested)) == len(tested) > 50


def test_folds_are_pooled_across_a_resume_but_not_across_an_edit_of_the_table():
    def digests(slope, *more):
        keys = table(f"{x},{x % 7},{slope * x}" for x in range(20))
        found = [each.digests for each in variants_for(*keys, "problem.folds=3", *more)]
        assert len({each["data_digest"] for each in found}) == 3
        return {(each["folds_data_digest"], each["folds_config_digest"]) for each in found}

    assert len(digests(2)) == 1
    assert digests(2) == digests(2, "resume=true", "workers=1") != digests(200)
