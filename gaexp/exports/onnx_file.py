"""A model as an ONNX graph in float64, with one input for each column."""

from functools import reduce
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from gaexp import __version__
from gaexp.exports.domain import conditions, needed_columns
from gaexp.exports.names import unused_name
from gaexp.networks.expression import (
    Among,
    Call,
    Input,
    Node,
    Number,
    Power,
    Product,
    Sum,
    WeightedSum,
    in_order,
)
from gaexp.networks.model import Model

OPSET, IR_VERSION = 19, 9  # this opset is the first that can compare strings
DOUBLE, STRING = TensorProto.DOUBLE, TensorProto.STRING
OPERATORS = {name: name.title() for name in ("abs", "exp", "log", "pow", "sin", "sqrt", "tanh")}


class _Graph:
    """Collects operators. Each method adds some, and names their result. True is 1.0, false 0.0."""

    def __init__(self, model: Model) -> None:
        self.columns = model.inputs
        self.operators: list[NodeProto] = []
        self.results: dict[Node, str] = {}
        self.matrices: dict[tuple[str, ...], str] = {}
        self.first_input = model.inputs[needed_columns(model)[0]].name
        self.prefix = "node"  # results and columns share one set of names
        while any(column.name.startswith(self.prefix) for column in model.inputs):
            self.prefix += "_"

    def add(self, operator: str, *inputs: str, named: str = "", **attributes: Any) -> str:
        result = named or f"{self.prefix}{len(self.operators)}"
        self.operators.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def constant(self, value: Any, dtype: Any = float) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.array(value, dtype)))

    def chain(self, operator: str, parts: list[str]) -> str:
        return reduce(lambda left, right: self.add(operator, left, right), parts)

    def stacked(self, parts: tuple[str, ...]) -> str:
        """Parts × rows, as a matrix that the units of a layer share. A part may be a constant."""
        if parts not in self.matrices:
            rows = self.add("Shape", self.first_input)
            shape = self.add("Concat", self.constant([1], np.int64), rows, axis=0)
            lines = [self.add("Expand", part, shape) for part in parts]
            self.matrices[parts] = self.add("Concat", *lines, axis=0)
        return self.matrices[parts]

    def truth(self, flags: str) -> str:
        return self.add("Cast", flags, to=DOUBLE)

    def unless_nan(self, x: str, result: str) -> str:
        """NaN where x is NaN. ONNX leaves open what Max and Min make of one."""
        return self.add("Where", self.add("Equal", x, x), result, x)

    def translate(self, node: Node) -> str:
        parts = [self.results[part] for part in node.parts]
        match node:
            case Number():
                return self.constant(node.value)
            case Input():
                return self.columns[node.column].name
            case Among():
                column = self.columns[node.column]
                labels = [self.constant(column.labels[i], object) for i in node.labels]
                matches = [self.add("Equal", column.name, label) for label in labels]
                return self.truth(self.chain("Or", matches))
            case Sum():
                return self.chain("Add", parts)
            case WeightedSum():
                return self.add("MatMul", self.constant(node.weights), self.stacked(tuple(parts)))
            case Product():
                above, below = node.split(parts)
                return self.chain("Div", [self.chain("Mul", above), *below])
            case Power(exponent=Number(value=0.5)):
                return self.add("Sqrt", *parts)
            case Power():
                return self.add("Pow", parts[0], self.constant(node.exponent.value))
            case Call():
                return self.call(node.function, parts)
        raise TypeError(f"Cannot translate a {type(node).__name__}.")

    def call(self, function: str, parts: list[str]) -> str:
        if function == "less":
            return self.truth(self.add("Less", *parts))
        if function == "not_equal":
            return self.truth(self.add("Not", self.add("Equal", *parts)))
        if function == "heaviside":
            return self.unless_nan(parts[0], self.truth(self.add("Greater", *parts)))
        if function == "maximum":
            return self.unless_nan(parts[0], self.add("Max", *parts))
        if function == "isfinite":
            return self.call("less", [self.add("Abs", *parts), self.constant(np.inf)])
        if function == "clip":
            return self.unless_nan(parts[0], self.add("Min", self.add("Max", *parts[:2]), parts[2]))
        if function in OPERATORS:
            return self.add(OPERATORS[function], *parts)
        return getattr(self, function)(*parts)

    # onnxruntime has no float64 version of the functions below, or long had none.

    def log10(self, x: str) -> str:
        return self.add("Div", self.add("Log", x), self.constant(np.log(10)))

    def tan(self, x: str) -> str:
        return self.add("Div", self.add("Sin", x), self.cos(x))

    def cos(self, x: str) -> str:
        """1 - 2 sin²(x / 2), since halving x loses no digit, and adding π / 2 would."""
        sine = self.add("Sin", self.add("Mul", x, self.constant(0.5)))
        return self.add("Sub", self.constant(1), self.chain("Mul", [self.constant(2), sine, sine]))

    def cosh(self, x: str) -> str:
        """By way of exp(|x| / 2), since exp(x) overflows a little before cosh(x) does."""
        half = self.constant(0.5)
        root = self.add("Exp", self.add("Mul", self.add("Abs", x), half))
        return self.add("Add", *(self.chain(each, [half, root, root]) for each in ("Mul", "Div")))

    def sinh(self, x: str) -> str:
        """tanh(x) · cosh(x), since a difference of exponentials cancels near 0."""
        return self.add("Mul", self.add("Tanh", x), self.cosh(x))

    def arctan(self, x: str) -> str:
        """The angle in float32, corrected by the tangent of its error."""
        x = self.call("clip", [x, self.constant(-1e30), self.constant(1e30)])
        rough = self.add("Atan", self.add("Cast", x, to=TensorProto.FLOAT))
        angle = self.add("Cast", rough, to=DOUBLE)
        sine, cosine = self.add("Sin", angle), self.cos(angle)
        above = self.add("Sub", self.add("Mul", x, cosine), sine)
        below = self.add("Add", self.add("Mul", x, sine), cosine)
        return self.add("Add", angle, self.add("Div", above, below))

    def arcsin(self, x: str) -> str:
        """arctan(x / √((1 - x)(1 + x)))."""
        sides = (self.add(each, self.constant(1), x) for each in ("Sub", "Add"))
        return self.arctan(self.add("Div", x, self.add("Sqrt", self.add("Mul", *sides))))

    def arccos(self, x: str) -> str:
        """2 arctan(√((1 - x) / (1 + x)))."""
        sides = (self.add(each, self.constant(1), x) for each in ("Sub", "Add"))
        half = self.arctan(self.add("Sqrt", self.add("Div", *sides)))
        return self.add("Add", half, half)


def as_onnx(model: Model) -> bytes:
    """The content of an .onnx file that gives the model's predictions."""
    graph, formulas = _Graph(model), model.formulas
    tests = conditions(model, formulas)
    for node in in_order([*formulas, *tests]):
        graph.results[node] = graph.translate(node)
    columns = [model.inputs[column] for column in needed_columns(model)]
    names = [column.name for column in columns]
    prediction, scores = unused_name("prediction", names), unused_name("scores", names)

    truths = graph.chain("Mul", [graph.results[node] for node in tests])
    valid = graph.add("Greater", truths, graph.constant(0))
    # It may be a constant, and must have a value for each row.
    valid = graph.add("Expand", valid, graph.add("Shape", graph.first_input))
    nan, second_axis = graph.constant(np.nan), graph.constant([1], np.int64)
    masked = [graph.add("Where", valid, graph.results[node], nan) for node in formulas]
    values = graph.add("Concat", *(graph.add("Unsqueeze", y, second_axis) for y in masked), axis=1)
    if model.softmax:
        values = _probabilities(graph, values, len(masked))
    graph.add("Identity", values, named=scores if model.classes else prediction)

    shape: list[str | int] = ["rows", len(masked)]
    outputs = [
        helper.make_tensor_value_info(scores if model.classes else prediction, DOUBLE, shape)
    ]
    if model.classes:
        chosen = graph.add(
            "Where", valid, _best_class(graph, values, len(masked)), graph.constant(-1, np.int64)
        )
        graph.add("Gather", graph.constant([*model.classes, ""], object), chosen, named=prediction)
        outputs.insert(0, helper.make_tensor_value_info(prediction, STRING, ["rows"]))
    inputs = [
        helper.make_tensor_value_info(column.name, STRING if column.labels else DOUBLE, ["rows"])
        for column in columns
    ]
    return helper.make_model(
        helper.make_graph(graph.operators, "gaexp", inputs, outputs),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="gaexp",
        producer_version=__version__,
    ).SerializeToString()


def _probabilities(graph: _Graph, log_odds: str, count: int) -> str:
    if count > 1:
        return graph.add("Softmax", log_odds, axis=1)
    one = graph.constant(1)
    return graph.add(
        "Div", one, graph.add("Add", one, graph.add("Exp", graph.add("Neg", log_odds)))
    )


def _best_class(graph: _Graph, scores: str, count: int) -> str:
    if count > 1:
        return graph.add("ArgMax", scores, axis=1, keepdims=0)
    second = graph.add(
        "Cast", graph.add("Greater", scores, graph.constant(0.5)), to=TensorProto.INT64
    )
    return graph.add("Squeeze", second, graph.constant([1], np.int64))
