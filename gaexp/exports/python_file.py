"""A model as a Python module that needs only NumPy."""

import inspect
from collections.abc import Sequence
from string import Template

from gaexp import __version__
from gaexp.exports.domain import conditions, needed_columns
from gaexp.exports.source import DotProducts
from gaexp.networks.expression import ALL_DIGITS
from gaexp.networks.model import Model
from gaexp.tables.cells import MISSING, label_key
from gaexp.tables.description import TableFormat

# The user's names and labels enter only through repr(), so none can become code.
MODULE = Template('''\
"""A model trained by gaexp $version.

Give `predict` a dict or a DataFrame that has a value, or a column of them, for each of INPUTS.
"""
$imports
import numpy as np

INPUTS = $inputs
TARGETS = $targets
CLASSES = $classes


def predict(columns):
    """Each row's label or value, or None or NaN if it has none. Several TARGETS are columns."""
    values = outputs(columns)
    if not CLASSES:
        return values if len(TARGETS) > 1 else values[:, 0]
    chosen = values.argmax(axis=1) if len(CLASSES) > 2 else (values[:, 0] > 0.5).astype(int)
    return np.where(np.isnan(values[:, 0]), None, np.array(CLASSES, object)[chosen])


@np.errstate(all="ignore")
def outputs(columns):
    """Rows by TARGETS, or by the scores of CLASSES. Of two classes, only the second has a score."""
$body


def numbers(cells):
    try:
        return np.array(cells, float, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        return np.concatenate([numbers(cell) for cell in cells] if np.ndim(cells) else [[np.nan]])
''')
LABELS = '''

def labels(cells, known, gaps):
    """Each cell as one of the known labels, however it is spelled, or else None."""
    keys = [label_key(label) for label in known]
    loose = {key: label for key, label in zip(keys, known) if keys.count(key) == 1}
    texts = ["" if cell is None else str(cell) for cell in np.array(cells, object, ndmin=1)]
    found = {text: loose.get(label_key(text)) for text in set(texts) if text.strip() not in gaps}
    return np.array([text if text in known else found.get(text) for text in texts], object)


'''
ACT = Template('''

OBSERVATION = $names


def act(observation):
    """The action for one vector of OBSERVATION, as a Gymnasium environment's `step` takes it."""
    action = predict(dict(zip(OBSERVATION, np.ravel(observation), strict=True)))
    return int(action[0]) if CLASSES else action.ravel().astype(np.float32)
''')
WEIGHTS = "\n\n# The weights are text, since Python is slow to compile so many numbers.\n"
TO_PROBABILITY = ["values = 1 / (1 + np.exp(-values))"]
TO_PROBABILITIES = [
    "values = np.exp(values - values.max(axis=1, keepdims=True))",
    "values /= values.sum(axis=1, keepdims=True)",
]


class _Python(DotProducts):
    def column_name(self, column: int) -> str:
        return f"x{column + 1}"

    def among(self, name: str, labels: Sequence[str], chosen: Sequence[int]) -> str:
        return f"np.isin({name}, {[labels[i] for i in chosen]!r})"

    def constant(self, name: str) -> str:
        return f"np.{name}"

    def define_array(self, name: str, listed: str) -> str:
        return self.define(name, f"np.array(np.broadcast_arrays({listed}), float)")

    def dot(self, weights: str, terms: str, length: int) -> str:
        return f"np.dot({weights}, {terms})"


def as_python(model: Model) -> str:
    """The source of a module whose `predict` gives the model's predictions."""
    columns = [model.inputs[column] for column in needed_columns(model)]
    has_labels = any(column.labels for column in columns)
    printer = _Python(model.inputs, ALL_DIGITS)
    module = MODULE.substitute(
        version=__version__,
        imports="\nimport re\nimport unicodedata\n" * has_labels,
        inputs=repr([column.name for column in columns]),
        targets=repr([target.name for target in model.targets]),
        classes=repr(list(model.classes)),
        body="\n".join(f"    {line}" for line in _body(model, printer)),
    )
    if printer.weights:
        module += WEIGHTS + "".join(
            f'{name} = np.array("{listed}".split(","), float)\n'
            for name, listed in printer.weights.items()
        )
    if model.is_policy:
        module += ACT.substitute(names=repr([column.name for column in model.inputs]))
    return module + (LABELS + inspect.getsource(label_key) if has_labels else "")


def _body(model: Model, printer: _Python) -> list[str]:
    formulas = model.formulas
    variables, marks = [], (*MISSING, *(model.table_format or TableFormat()).missing)
    for index in needed_columns(model):
        name, labels = model.inputs[index].name, list(model.inputs[index].labels)
        cells = f"columns[{name!r}]"
        variables.append(printer.column_name(index))
        # Only a mark that resembles a label, as NA does Na, could be taken for one.
        keys = set(map(label_key, labels))
        gaps = [mark for mark in marks if mark not in labels and label_key(mark) in keys]
        value = f"labels({cells}, {labels!r}, {gaps!r})" if labels else f"numbers({cells})"
        printer.lines.append((variables[-1], value))
    texts = printer.write([*formulas, *conditions(model, formulas)])
    outputs, tests = texts[: len(formulas)], texts[len(formulas) :]
    softmax = TO_PROBABILITIES if len(outputs) > 1 else TO_PROBABILITY
    return [
        *printer.page().split("\n"),
        f"valid = np.ones(len({variables[0]}), bool)",
        *(f"valid = valid & {test}" for test in tests),
        f"values = np.column_stack([np.where(valid, y, np.nan) for y in [{', '.join(outputs)}]])",
        *(softmax if model.softmax else []),
        "return values",
    ]
