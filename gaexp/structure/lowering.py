"""A genome as the steps of the engine, with all that fitting needs to know about each weight."""

from collections.abc import Iterator
from math import inf, isnan

from gaexp.engine import program as op
from gaexp.engine.least_squares import NO_OWNER
from gaexp.engine.snapping import COEFFICIENT, EXPONENT, FIXED, FREE, NO_PARENT, PHASE
from gaexp.structure.genome import (
    ANY,
    BRACKETS,
    PERIODIC,
    SIMPLE_EXPONENTS,
    STEEPEST,
    Factor,
    Sum,
    Term,
    anchor_of,
    factor_price,
    power_price,
    term_price,
)
from gaexp.structure.variables import ScaledTable

LEAST_POWER_OF_ZERO = 0.05  # at 0 the power would jump


class Lowered:
    """The steps for one genome. Every number in them is a weight, whether it is fitted or not.

    Attributes:
        facts: for each weight, its value, state, role, lower bound, upper bound and saving.
        template: the genome's shape, holding each number's place among the weights, or None.
        open_steps: the steps whose function is ANY.
        open_exponents: the weights that are unknown powers of brackets.
        inner_terms: for each inner coefficient, its term, and its exponents' and anchor's places.
        sums: for each sum, its factor if it has one, its slot, and its terms' slots and weights.
    """

    def __init__(self, genome: Sum, table: ScaledTable) -> None:
        self.variables, self.variable_price = table.variables, table.variable_price
        self.log_sizes = table.log_sizes
        self.genome, self.slots = genome, len(self.variables) + 1
        self.steps: list[tuple[int, ...]] = []
        self.links: list[int] = []
        self.facts: list[tuple[float, ...]] = []
        self.parents: list[int] = []
        self.open_steps: list[int] = []
        self.open_exponents: list[int] = []
        self.inner_terms: dict[int, tuple[Term, list, int | None]] = {}
        self.sums: list[tuple[Factor | None, int, list[int], int]] = []
        self.output, self.template = self._sum(genome, None)

    @property
    def owners(self) -> list[int]:
        """For each weight, the coefficient of the outermost term that it is in."""
        owners = list(range(len(self.parents)))
        for j in reversed(owners):
            owners[j] = j if self.parents[j] == NO_PARENT else owners[self.parents[j]]
        return owners

    def take_logarithm(self) -> list[int]:
        """Make the output ln|output| + a free constant. Returns the owners for that."""
        slot = self._step(op.OPCODES["log"], self._step(op.OPCODES["abs"], self.output))
        bias = len(self.facts)
        self.output = self._weigh([slot], [_coefficient(0.0, FREE), _coefficient(1.0, FIXED)])
        return [*[NO_OWNER] * bias, bias, NO_OWNER]

    def log_unit(self, j: int, weights: list[float]) -> float:
        """The logarithm of the value at which an inner coefficient is 1 in the user's units."""
        term, places, anchor = self.inner_terms[j]
        pairs = zip(term.powers, places, strict=True)
        unit = sum([self.log_sizes[v] * (weights[at] if at else e) for (v, e), at in pairs])
        return unit if anchor is None or anchor == j else unit - self.log_unit(anchor, weights)

    def with_weights(self, weights: list[float], functions: tuple[str, ...]) -> Sum:
        """The genome with these weights."""
        return _filled(self.genome, self.template, weights, iter(functions))

    def _step(self, opcode: int, source: int, terms: int = 0, other: int = 0) -> int:
        self.steps.append((opcode, self.slots, 1, source, terms, other))
        self.slots += 1
        return self.slots - 1

    def _weigh(self, sources: list[int], facts: list[tuple[float, ...]]) -> int:
        slot = self._step(op.WEIGH, len(self.links), len(sources), len(self.facts))
        self.links += sources
        self.facts += facts
        self.parents += [NO_PARENT] * len(facts)
        return slot

    def _adopt(self, parent: int, children: range) -> None:
        for j in children:
            if self.parents[j] == NO_PARENT:
                self.parents[j] = parent

    def _sum(self, terms: Sum, factor: Factor | None) -> tuple[int, list]:
        """Add the steps of a sum, which is inside `factor` if any. Gives its slot and template."""
        anchor = anchor_of(factor) if factor else None
        facts, sources = [_coefficient(0.0, FIXED)], []
        found: list[tuple[int, range, list, list]] = []
        for i, term in enumerate(terms):
            state, saving = FIXED if i == anchor else FREE, term_price(term, self.variable_price)
            if term.is_constant and all(place for place, *_ in found):
                role = PHASE if factor and factor.function in (ANY, *PERIODIC) else COEFFICIENT
                facts[0] = (term.coefficient, state, role, -inf, inf, saving)
                found.append((0, range(0), [], []))
                continue
            first = len(self.facts)
            slot, powers, factors = self._product(term)
            found.append((len(facts), range(first, len(self.facts)), powers, factors))
            sources.append(slot)
            facts.append(_coefficient(term.coefficient, state, saving))
        bias = len(self.facts)
        slot = self._weigh(sources, facts)
        for place, children, _, _ in found:
            self._adopt(bias + place, children)
        if factor:
            for term, (place, _, powers, _) in zip(terms, found, strict=True):
                anchors = None if anchor is None else bias + found[anchor][0]
                if place or factor.function not in (ANY, *PERIODIC):
                    self.inner_terms[bias + place] = term, powers, anchors
        self.sums.append((factor, slot, sources, bias))
        return slot, [(bias + place, powers, factors) for place, _, powers, factors in found]

    def _product(self, term: Term) -> tuple[int, list, list]:
        """exp(Σ exponent · logarithm), times the whole powers of what may be negative."""
        logs, facts, whole = [], [_coefficient(0.0, FIXED)], []
        powers: list[int | None] = []
        for variable, exponent in term.powers:
            if not self.variables[variable].takes_real_powers:
                whole.append((variable, exponent))
                powers.append(None)
                continue
            has_zeros = self.variables[variable].kind == "nonnegative"
            powers.append(len(facts))
            logs.append(variable)
            saving = power_price(exponent, self.variable_price)
            facts.append(
                _exponent(exponent, saving, LEAST_POWER_OF_ZERO if has_zeros else -STEEPEST)
            )
        factors: list[tuple[list, int | None, range]] = []
        for factor in term.factors:
            first, (function, inner, exponent) = len(self.facts), factor
            slot, template = self._sum(inner, factor)
            if function == ANY:
                self.open_steps.append(len(self.steps))
                slot = self._step(op.EXP, slot)
            elif function != BRACKETS:
                slot = self._step(op.OPCODES[function], slot)
            if exponent.is_integer():
                whole.append((slot, exponent))
                factors.append((template, None, range(0)))
                continue
            factors.append((template, len(facts), range(first, len(self.facts))))
            logs.append(self._step(op.OPCODES["log"], slot))
            facts.append(_exponent(exponent, factor_price(factor, self.variable_price), -STEEPEST))
        bias = len(self.facts)
        slots = [self._step(op.EXP, self._weigh(logs, facts))] if logs or not whole else []
        for slot, exponent in whole:
            base = slot if exponent > 0 else self._step(op.OPCODES["reciprocal"], slot)
            slots += [base] * int(abs(exponent))
        result = slots[0]
        for slot in slots[1:]:
            result = self._step(op.MULTIPLY, result, other=slot)
        for (_, place, children), factor in zip(factors, term.factors, strict=True):
            if place and isnan(factor.exponent):
                self.open_exponents.append(bias + place)
            self._adopt(bias + (place or 0), children)
        return (
            result,
            [place and bias + place for place in powers],
            [(template, place and bias + place) for template, place, _ in factors],
        )


def _coefficient(value: float, state: int, saving: float = 0.0) -> tuple[float, ...]:
    """A coefficient's entry in `Lowered.facts`."""
    return value, state, COEFFICIENT, -inf, inf, saving


def _exponent(value: float, saving: float, lowest: float) -> tuple[float, ...]:
    """An exponent's entry in `Lowered.facts`."""
    is_free = isnan(value) or value not in SIMPLE_EXPONENTS
    return value, FREE if is_free else FIXED, EXPONENT, lowest, STEEPEST, saving


def _filled(terms: Sum, template: list, weights: list[float], functions: Iterator[str]) -> Sum:
    filled = []
    for term, (coefficient, power_places, factor_places) in zip(terms, template, strict=True):
        powers = [
            (variable, weights[place] if place else exponent)
            for (variable, exponent), place in zip(term.powers, power_places, strict=True)
        ]
        factors = []
        for (name, inner, exponent), (places, place) in zip(
            term.factors, factor_places, strict=True
        ):
            inner = _filled(inner, places, weights, functions)
            name = next(functions) if name == ANY else name
            factors.append(Factor(name, inner, weights[place] if place else exponent))
        filled.append(Term(weights[coefficient], tuple(powers), tuple(factors)))
    return tuple(filled)
