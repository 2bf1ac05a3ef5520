"""Which columns with gaps are worth their rows, and which inputs give the target away."""

import numpy as np
import pandas as pd
import pytest

from gaexp.problems import table
from gaexp.problems.problem import Problem


@pytest.fixture
def load(tmp_path):
    def load(frame, **options):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return table.load(str(tmp_path / "table.csv"), "y", **options)

    return load


def drawn(law, rows=200, names="abcde", noise=0.0):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.uniform(1, 5, (rows, len(names))), columns=list(names))
    return frame.assign(y=frame.eval(law) + noise * rng.normal(size=rows))


def with_gaps(frame, names, share):
    rng = np.random.default_rng(2)
    return frame.assign(
        **{name: frame[name].mask(rng.random(len(frame)) < share) for name in names}
    )


def names(problem):
    return "".join(column.name for column in problem.inputs)


def size(problem):
    return len(problem.merged().train) + len(problem.test)


@pytest.mark.parametrize(
    "law", ["a + 2 * b", "(a - 3) * (b - 3)", "sin(4 * a) + b", "(a - 3)**2 + (b - 3)**2 > 2"]
)
def test_gaps_in_unneeded_columns_cost_no_row(load, law):
    every = "abcdefghijklmnopqrst"
    frame = drawn(law, 500, every, noise=0 if ">" in law else 0.05)
    frame = with_gaps(frame, every, 0.15)
    problem, complete = load(frame), len(frame[["a", "b"]].dropna())
    assert (names(problem), size(problem)) == ("ab", complete)
    assert f"That leaves out {500 - complete} of 500 rows in all." in problem.notes


@pytest.mark.parametrize("noise", [0, 0.1, 3])
def test_even_a_few_rows_are_not_lost_to_an_unneeded_column(load, noise):
    problem = load(with_gaps(drawn("3 * a + 2 * b", noise=noise), "e", 0.02))
    assert (names(problem), size(problem)) == ("abcd", 200)


@pytest.mark.parametrize("share", [0.02, 0.3])
@pytest.mark.parametrize(
    "law", ["3 * a + 2 * b + e / 1e5", "a**2 / b * e**0.001", "a**1.5 * b + 9 / c + e / 1000"]
)
def test_a_slight_part_in_an_exact_law_keeps_a_column(load, law, share):
    assert "e" in names(load(with_gaps(drawn(law), "e", share)))


def test_a_column_is_kept_at_little_cost_when_the_law_is_too_hard_to_tell(load):
    assert "e" in names(load(with_gaps(drawn("sin(3 * a * b) + e / 100"), "e", 0.02)))


def test_a_column_that_only_echoes_another_is_not_needed(load):
    frame = drawn("a + b", noise=0.1)
    assert names(load(with_gaps(frame.assign(c=frame.a + frame.c / 10), "ac", 0.2))) == "abde"


def test_categories_with_gaps(load):
    frame = drawn("a + (d > 3)", noise=0.1)
    labelled = frame.assign(**{name: np.where(frame[name] > 3, "hi", "lo") for name in "de"})
    assert names(load(with_gaps(labelled, "de", 0.2))) == "abcd"


def test_named_inputs_are_kept(load):
    assert names(load(with_gaps(drawn("a"), "e", 0.2), inputs=["a", "e"])) == "ae"


def test_test_rows_have_no_say(load):
    frame = with_gaps(drawn("a + b", noise=0.01), "e", 0.2)
    problem = load(frame)
    tested = frame.a.isin(problem.test.x[:, 0])
    changed = load(frame.assign(y=frame.y + 100 * tested * frame.e.fillna(0)))
    assert tested.sum() == 40 and names(changed) == names(problem) == "abcd"
    assert np.array_equal(changed.train.y, problem.train.y)


def test_rows_that_differ_only_in_an_unneeded_column_are_repeats(load):
    frame = pd.concat([drawn("a * b", 40, "ab")] * 4, ignore_index=True)
    problem = load(with_gaps(frame.assign(e=drawn("a", 160).e), "e", 0.3))
    assert (names(problem), len(problem.test)) == ("ab", 32)
    assert not set(problem.test.x[:, 0]) & set(problem.merged().train.x[:, 0])


def remarks(frame):
    problem = Problem.from_arrays(frame.drop(columns="y"), frame.y)
    return [note for note in problem.notes if "gives the target away" in note]


@pytest.mark.parametrize("copy", ["y * 2.2046", "y * 1.8 + 32", "235.2 / y", "log(y)", "-7 * y"])
@pytest.mark.parametrize("noise", [0, 1])
def test_the_target_on_another_scale_is_pointed_out(copy, noise):
    frame = drawn("3 * a + 2 * b + 5", noise=noise)
    (remark,) = remarks(frame.assign(other=frame.eval(copy).round(2)))
    assert remark.startswith("Input 'other' is ")


def test_a_like_name_or_a_known_factor_is_sign_enough():
    frame = drawn("0", noise=1)
    assert len(remarks(frame.assign(y_old=frame.y * 7, inches=frame.y / 2.54))) == 2


@pytest.mark.parametrize(
    "law", ["3 * a", "7 / a", "a**0.9", "100 * a + b", "a * b", "a + 0.001 * b * c", "2 * log(a)"]
)
def test_an_ordinary_exact_law_draws_no_remark(law):
    assert remarks(drawn(law)) == []


def test_a_column_that_names_the_classes_is_pointed_out(load):
    frame = drawn("a")
    kind = np.digitize(frame.a, [2, 4])
    frame["y"] = np.array(["low", "mid", "top"])[kind]
    assert remarks(frame) == []
    for code in (7 - kind) * 10, np.array(["L", "M", "T"])[kind]:
        assert "Input 'code' maps one to one" in load(frame.assign(code=code)).notes[-1]
