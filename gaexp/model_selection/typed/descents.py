"""Compiled descents on a form's own numbers, counted against a budget."""

from dataclasses import replace

import numpy as np

from gaexp.engine import forward
from gaexp.engine.least_squares import (
    EVALUATIONS_PER_PASS,
    NO_OWNER,
    LeastSquares,
    Unknowns,
    descend,
)
from gaexp.model_selection.fitting import Fitter, OutOfBudget
from gaexp.model_selection.typed.expressions import Expression
from gaexp.model_selection.typed.linearity import owners
from gaexp.networks.form import FittedNumber, Form
from gaexp.networks.form_layers import form_network
from gaexp.networks.lowering import lower, read_inputs
from gaexp.networks.scaling import Feature, Output, Scaling
from gaexp.networks.spelling import label_test, unused_names
from gaexp.objectives.table import TableObjective
from gaexp.problems.problem import Column, Rows

PASSES_PER_STEP = 4  # at most
WORK_PER_CALL = 1e6  # in rows × numbers² × starts, between two looks at the clock
ROUNDING = 1e-13  # of the targets; residuals below this tell no fit from another


class Descents:
    """Fits a form to an objective's rows from many starts.

    The engine fits one output, so the targets' rows are stacked, and an extra input says which
    target each row is of. The engine also keeps the bounds itself, so this network has none.
    """

    def __init__(self, objective: TableObjective, form: Form) -> None:
        rows, targets = objective.rows, len(form.texts)
        inputs, features = objective.problem.inputs, objective.scaling.features
        self.inputs = inputs  # the table's own
        taken = [*form.names, *(each.name for each in inputs)]
        which = Column(next(unused_names(taken)), tuple(map(str, range(targets))))
        pairs = zip(which.labels, form.texts, strict=True)
        stacked = " + ".join(f"{label_test(which.name, k)} * ({text})" for k, text in pairs)
        texts = (stacked,) if targets > 1 else form.texts
        plain = replace(form, texts=texts, numbers=tuple(map(FittedNumber, form.names)))
        features += tuple(Feature.of_label(len(inputs), k) for k in range(targets))
        inputs += (which,)
        x = np.vstack([np.c_[rows.x, np.full(len(rows), k)] for k in range(targets)])
        self.rows = Rows(x, rows.y.T.reshape(-1, 1))

        network = form_network(plain, inputs, Scaling(features, (Output(0.0, 1.0, (0.0, 0.0)),)))
        program, n = lower(network, features), len(x)
        self.machine = forward.machine(program, read_inputs(program, features, x, float), n)
        y, factors = self.rows.y[:, 0], objective.residual_factors.T.ravel()
        wanted, weighing = (forward.padded([each], n, float, fill=0) for each in (y, factors))
        self.scratch = LeastSquares.of(wanted, weighing, self.machine, len(form.numbers))
        self.together = max(1, int(WORK_PER_CALL / n / len(form.numbers) ** 2))
        self.rounding = float(np.sum((ROUNDING * y * factors) ** 2))

        (root,), self.bounds = plain.expressions(inputs), form.bounds
        self.expression = Expression(root, form.names, len(inputs))
        lowest, highest = map(np.ascontiguousarray, self.bounds)
        unbounded = np.isinf(self.bounds).all(axis=0)
        self.unknowns = Unknowns(lowest, highest, owners(root, form.names, unbounded.tolist()))
        self.plain = Unknowns(lowest, highest, np.full(len(lowest), NO_OWNER))
        # A first stage solves for bounded coefficients too, with their bounds lifted.
        every = owners(root, form.names, [True] * len(lowest))
        self.is_linear = every == np.arange(len(every))
        lifted = np.where(self.is_linear, [[-np.inf], [np.inf]], self.bounds)
        self.lifted = Unknowns(lifted[0].copy(), lifted[1].copy(), every)
        self.has_bounded_coefficient = bool((self.is_linear & ~unbounded).any())

    def descend(
        self,
        fitter: Fitter,
        starts: np.ndarray,
        steps: int,
        tolerance: float,
        lifted_steps: int = 0,
    ) -> np.ndarray:
        """Fit each start in place, and give its error; infinite if the budget did not reach it."""
        # Solving underestimates the error where terms nearly coincide, so a last stage measures it.
        stages = (self.lifted, lifted_steps), (self.unknowns, steps), (self.plain, 0)
        errors, free, done = np.full(len(starts), np.inf), np.arange(starts.shape[1]), 0
        while done < len(starts):
            # Only so many begin as could all take their longest, so the budget is never exceeded.
            left = (fitter.budget - fitter.spent) // (EVALUATIONS_PER_PASS * PASSES_PER_STEP)
            if left < len(stages) or fitter.seconds_left <= 0:
                if not done:
                    raise OutOfBudget
                break
            together = min(max(1, left // (lifted_steps + steps + len(stages))), self.together)
            some = slice(done, done := done + together)
            for unknowns, most in stages:
                starts[some] = starts[some].clip(*self.bounds)
                limits = len(self.rows), min(most, (left - len(stages)) // 2), tolerance
                errors[some] = [
                    descend(self.scratch, self.machine, unknowns, start, free, *limits)
                    for start in starts[some]
                ]
            fitter.spent += EVALUATIONS_PER_PASS * int(self.scratch.passes[0])
            self.scratch.passes[0] = 0
        return np.where(np.isfinite(starts).all(axis=1) & ~np.isnan(errors), errors, np.inf)
