"""Whether a printed formula is the law that made a table. It knows nothing of gaexp."""

import ast
import signal
from fractions import Fraction

import numpy as np
import sympy
from scipy.optimize import least_squares

MOST_NUMBERS = 8
EXACT = 1e-13  # the RMS error of the refitted formula, over the RMS of the target
NAMES = {name: getattr(np, name) for name in dir(np) if isinstance(getattr(np, name), np.ufunc)}
NAMES |= {"pi": np.pi, "ln": np.log, "clip": np.clip, "Abs": np.abs, "E": np.e}
SYMPY_SECONDS = 10
IN_SYMPY = {f"arc{name}": getattr(sympy, f"a{name}") for name in ("sin", "cos", "tan")}
IN_SYMPY["log10"] = lambda x: sympy.log(x, 10)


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
    form = ast.unparse(numbers.visit(ast.parse(text)))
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


def _expression(text: str, names: list[str]) -> sympy.Expr:
    return sympy.sympify(text, IN_SYMPY | {name: sympy.Symbol(name) for name in names})


def simplified(text: str, columns: dict[str, np.ndarray], negligible: float) -> str:
    """The expression with constant factors joined, and without numbers of negligible effect."""
    expression = _expression(text, list(columns))
    values = value_of(str(expression), columns)
    for number in sorted(expression.atoms(sympy.Float), key=abs):
        shorter = expression.xreplace({number: sympy.Integer(0)})
        if not shorter.has(sympy.zoo, sympy.nan, sympy.I, sympy.AccumBounds):
            change = np.sqrt(np.mean((value_of(str(shorter), columns) - values) ** 2))
            expression = shorter if change < negligible else expression
    return str(expression)


def _rounded(expression: sympy.Expr) -> sympy.Expr:
    numbers = expression.atoms(sympy.Float)
    new = {each: sympy.Rational(f"{float(each):.3f}") for each in numbers}
    return expression.xreplace(new)


def passes_symbolic_test(text: str, law: dict[str, str], columns: dict[str, np.ndarray]) -> bool:
    """SRBench's test: with three decimals, it is the law but for a constant term or factor."""
    if "\n" in text:  # a network, with lines for its shared parts
        return False
    found = _rounded(_expression(text.rpartition(" = ")[2], list(columns)))
    true = _rounded(_expression(law["formula"], list(columns)).evalf())
    if not found.free_symbols or found.has(sympy.zoo, sympy.nan, sympy.I):
        return False
    for gap in (found - true, found / true):
        if gap.has(sympy.zoo, sympy.nan):
            continue
        values = np.atleast_1d(value_of(str(gap), columns))
        looks_constant = np.allclose(values, values[0], rtol=1e-9, atol=1e-9)
        if looks_constant and _simplifies_to_a_number(gap):
            return True
    return False


def _simplifies_to_a_number(expression: sympy.Expr) -> bool:
    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(SYMPY_SECONDS)
    try:
        return not sympy.simplify(expression).free_symbols
    except TimeoutError:
        return False
    finally:
        signal.alarm(0)
