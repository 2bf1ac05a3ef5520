"""Whether a printed formula is the law that made a table. It knows nothing of gaexp."""

import ast
import copy
from fractions import Fraction

import numpy as np
from scipy.optimize import least_squares

MOST_NUMBERS = 8
EXACT = 1e-8  # the RMS error of the refitted formula, over the RMS of the target
NAMES = {name: getattr(np, name) for name in dir(np) if isinstance(getattr(np, name), np.ufunc)}
NAMES |= {"pi": np.pi, "ln": np.log, "clip": np.clip}


def value_of(text: str, columns: dict[str, np.ndarray]) -> np.ndarray:
    """The value of an expression, or of the last of several lines of assignments."""
    scope, lines = NAMES | columns, ast.parse(text).body
    with np.errstate(all="ignore"):
        exec(compile(ast.Module(lines[:-1], []), "formula", "exec"), scope)
        return eval(compile(ast.Expression(lines[-1].value), "formula", "eval"), scope)


class _Numbers(ast.NodeTransformer):
    """Names each fitted number. Exponents that are simple fractions are not fitted, nor is 1."""

    def __init__(self) -> None:
        self.values: list[float] = []

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        is_number = not any(isinstance(each, ast.Name) for each in ast.walk(node.right))
        if isinstance(node.op, ast.Pow) and is_number:
            exponent = eval(ast.unparse(node.right))
            if float(Fraction(exponent).limit_denominator(5)) == exponent:
                return ast.BinOp(self.visit(node.left), node.op, node.right)
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if node.value == 1:
            return node
        self.values.append(node.value)
        return ast.Name(f"number_{len(self.values) - 1}", ast.Load())


def is_right(text: str, columns: dict[str, np.ndarray], clean: np.ndarray) -> bool:
    """It has at most eight fitted numbers, and refitting them is exact and moves none by half."""
    numbers = _Numbers()
    form = ast.unparse(numbers.visit(copy.deepcopy(ast.parse(text))))
    if len(numbers.values) > MOST_NUMBERS:
        return False

    def misses(factors: np.ndarray) -> np.ndarray:
        values = {f"number_{i}": each for i, each in enumerate(factors * numbers.values)}
        shares = (value_of(form, columns | values) - clean) / np.sqrt(np.mean(clean**2))
        return np.nan_to_num(shares, nan=1e3).clip(-1e3, 1e3)

    factors = np.ones(len(numbers.values))
    if len(factors):
        factors = least_squares(misses, factors, xtol=1e-15, ftol=1e-15, gtol=1e-15, max_nfev=300).x
    return bool(np.sqrt(np.mean(misses(factors) ** 2)) < EXACT and (abs(factors - 1) < 0.5).all())
