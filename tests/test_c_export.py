"""The C function, compiled with every warning as an error, agrees with `predict`."""

import ctypes
import shutil
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from helpers import cli
from sample_models import (
    AWKWARD_NAMES,
    FORMS,
    FORMULA_FUNCTIONS,
    HIDDEN_LAYERS,
    as_columns,
    far_rows,
    law,
    random_model,
    saved,
    typed,
    unit,
    unscaled,
    with_bad_rows,
    with_labels,
)

from gaexp.exports.c_file import as_c
from gaexp.tables.description import TableFormat

COMPILER = shutil.which("cc") or shutil.which("gcc")
pytestmark = pytest.mark.skipif(not COMPILER, reason="there is no C compiler")
LIBRARIES = count()


def compiled(sources):
    """Each source's `predict`. They are compiled by one command, which is quicker."""
    for i, source in enumerate(sources):
        Path(f"{i}.c").write_text(f"#define predict predict{i}\n{source}")
    library = Path(f"models{next(LIBRARIES)}.so").resolve()
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"]
    files = [f"{i}.c" for i in range(len(sources))]
    subprocess.run([COMPILER, *flags, library, *files, "-lm"], check=True)
    return [getattr(ctypes.CDLL(library), f"predict{i}") for i in range(len(sources))]


def assert_c_agrees(cases):
    for (model, x), predict in zip(cases, compiled([as_c(m) for m, _ in cases]), strict=True):
        columns, expected = list(as_columns(model, x).values()), model.outputs(x)
        found, is_one_number = np.empty_like(expected), not model.classes and expected.shape[1] == 1
        predict.restype = (
            ctypes.c_char_p if model.classes else ctypes.c_double if is_one_number else None
        )
        for row, index in enumerate(model.predict(x)[:, 0]):
            cells = [columns[column][row] for column in model.used_columns]
            arguments = [c.encode() if isinstance(c, str) else ctypes.c_double(c) for c in cells]
            if is_one_number:
                found[row] = predict(*arguments)
                continue
            label = predict(*arguments, found[row].ctypes)
            if model.classes:
                assert label == (None if np.isnan(index) else model.classes[int(index)].encode())
        np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-6)


def test_random_networks_inside_and_outside_their_training_range(folder):
    # Eight seeds in a row have every kind of target, and clipped inputs.
    models = [random_model(family, seed) for seed, family in enumerate([*HIDDEN_LAYERS] * 2)]
    assert_c_agrees([(model, with_bad_rows(far_rows(model, x, 0))) for model, x in models])


def test_the_activations_of_formulas(folder):
    x = np.r_[np.linspace(-3, 3, 25), 800, -800][:, None]
    activations = [(unscaled([unit(name, 1)]), x) for name in FORMULA_FUNCTIONS]
    assert_c_agrees([*activations, *map(typed, FORMS)])


def test_awkward_names_and_labels_stay_text(folder):
    names = [*AWKWARD_NAMES, "*/ #error", "a\n#error", "a??/", "double", "NAN", "M_PI", "x1", "pow"]
    names += ["valid", "scores", "i", "total", "h2", "clip", "mass", "mass_clipped"]
    cases = [random_model("skip", seed, names) for seed in (1, 2, 3)]
    labels = ["*/", '"); exit(1); ("', "é\\\n1??/"]
    assert_c_agrees([(with_labels(model, labels), x) for model, x in cases])


def test_a_constant_model_and_a_mark_for_gaps(folder):
    marked = replace(law("y", 2, {"a": 1}), table_format=TableFormat(missing=("-999",)))
    x = np.array([[3.0], [-999]])
    assert_c_agrees([(law("y", 2, {"a": 0}), x), (marked, x)])


def test_a_label_must_be_spelled_as_the_comment_says(folder):
    source = as_c(typed("a*(colour == 'red')")[0])
    assert '// colour is one of "red", "blue".\n// Spell each label exactly so' in source
    (predict,) = compiled([source])
    predict.restype = ctypes.c_double
    np.testing.assert_allclose(list(map(predict, [b"red", b"Red", b"red "])), [1.3, np.nan, np.nan])


def test_the_commands_give_a_function_that_a_program_can_call(folder):
    model = saved(law("T", 2, {"a": 1.5, "m (kg)": -1}), folder / "kepler.json")
    cli("export", model, "-o", "kepler.c")
    source = cli("formula", model, "--c").stdout
    assert source == Path("kepler.c").read_text()
    assert '// x2 is "m (kg)".\ndouble predict(double a, double x2)' in source
    (predict,) = compiled([source])
    predict.restype, predict.argtypes = ctypes.c_double, [ctypes.c_double] * 2
    assert predict(4, 8) == pytest.approx(2)
