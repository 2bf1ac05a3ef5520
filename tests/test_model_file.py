"""model.json is validated whole, and every version of it opens."""

import json
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from helpers import cli
from sample_models import random_model

from gaexp import UserError
from gaexp.exports.formula import as_text
from gaexp.networks import model_file
from gaexp.tables.description import TableFormat

FIXTURES = Path(__file__).parent / "fixtures"


def changed(document, path, value):
    """The text of the document, with the value at a path such as ("layers", 0, "kind")."""
    copy = json.loads(json.dumps(document))
    reduce(getitem, path[:-1], copy)[path[-1]] = value
    return json.dumps(copy)


def paths(value, path=()):
    """The path of everything in a document, but only the first item of each list."""
    items = value.items() if isinstance(value, dict) else ()
    for key, inner in enumerate(value[:1]) if isinstance(value, list) else items:
        yield (*path, key)
        yield from paths(inner, (*path, key))


def test_the_table_format_is_kept():
    model = replace(random_model("skip", 0)[0], table_format=TableFormat(missing=("-999",)))
    assert model_file.loads(model_file.dumps(model)).table_format == model.table_format


def test_version_2_gives_the_law_that_it_was_saved_with():
    model = model_file.loads((FIXTURES / "format-2/model.json").read_bytes())
    assert model.table_format.missing == ("-999",)
    np.testing.assert_allclose(model.predict(np.array([[2.0], [1e3]]))[:, 0], [5, 1e4 / 1002])


def test_version_1_is_saved_again_as_the_same_model():
    first = model_file.loads((FIXTURES / "format-1/model.json").read_bytes())
    again = json.loads(model_file.dumps(first))
    assert (again["version"], again["layers"][0]["kind"]) == (5, "product")
    assert as_text(model_file.loads(json.dumps(again))) == as_text(first)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("softmax",), "false", "softmax: Input should be a valid boolean"),
        (("softmax",), True, "softmax needs a target with labels"),
        (("targets", 0, "labels"), ["a"], "at least two"),
        (("inputs", 1, "name"), "mass", "same name"),
        (("scaling", "features", 0, "spread"), 0, "must be positive"),
        (("scaling", "features", 0, "center"), float("nan"), "finite"),
        (("scaling", "features", 0, "clip"), [2, 1], "ends before"),
        (("scaling", "outputs", 0, "scale"), "2", "scaling.outputs.0.scale"),
        (("layers", 0, "kind"), "radial", "layers.0.kind"),
        (("layers", 0, "activation"), "swish", "layers.0.activation"),
        (("layers", 0, "fixed", 0, 0), 1, "inconsistent"),
        (("weights",), [1], "weights do not match"),
        (("table_format",), {"first_column": 0}, "before cell A1"),
        (("wieghts",), [], "wieghts"),
        (("version",), 0, "version"),
    ],
)
def test_a_fault_is_named(path, value, cause):
    document = json.loads(model_file.dumps(random_model("product", 0)[0]))
    with pytest.raises(UserError, match=f"damaged.*{cause}"):
        model_file.loads(changed(document, path, value))


def test_any_changed_value_is_refused_or_gives_a_model_that_works():
    model, x = random_model("ratio", 0)
    document, refused = json.loads(model_file.dumps(model)), 0
    for path in paths(document):
        for value in None, True, 0, -1, 99, 0.5, "1", [], [0], {}:
            try:
                loaded = model_file.loads(changed(document, path, value))
            except UserError:
                refused += 1
                continue
            assert len(loaded.predict(x)) == len(x) and as_text(loaded), (path, value)
    assert refused > 400


def test_the_commands_refuse_a_faulty_file_of_version_1(folder):
    document = json.loads((FIXTURES / "format-1/model.json").read_text())
    Path("m.json").write_text(changed(document, ("scaling", "features", 0, "spread"), 0))
    assert "must be positive" in cli("export", "m.json", code=2).stderr
