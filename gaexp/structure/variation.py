"""Mutation and crossover of genomes."""

from collections.abc import Callable, Iterable, Sequence
from math import nan

from gaexp.structure.genome import (
    BRACKETS,
    Factor,
    Powers,
    Sum,
    Term,
    sums_in,
    with_item,
    with_sum,
)
from gaexp.structure.parts import Parts
from gaexp.structure.variables import Variable

NUDGE = 1e-6  # makes an exponent no simple fraction, and so frees it

# A change takes a sum and the place of one of its terms, and gives the new sum.
Change = Callable[[Parts, Sum, int], Sum]
CHANGES: dict[Change, float] = {}  # how often each is drawn


def newcomer(parts: Parts) -> Sum:
    """A genome with no parent: a product of variables times a factor or two."""
    factors = parts.one_of(
        (7, lambda: (parts.factor(),)),
        (1, lambda: (parts.around(argument := parts.argument()), parts.around(argument))),
        (2, lambda: (parts.around(parts.argument()), parts.borrowed())),
    )
    outer = [term.powers for term in parts.sums[0]] if parts.sums else [()]
    powers: Powers = parts.one_of(
        (4, lambda: _freed(parts.rng.choice(outer), parts.variables, parts.some_positive())),
        (4, parts.dense),
        (2, lambda: ()),
    )
    return _padded(parts, (Term(nan, powers, factors),))


def child(parts: Parts, genome: Sum) -> Sum:
    """The genome after a change or two, most often with its exponents free to be fitted again."""
    if parts.chance(0.3):
        genome = _rounded(genome)
    for _ in range(1 + parts.chance(0.1)):
        path, terms = parts.rng.choice([((), genome), *sums_in(genome)])
        (change,) = parts.rng.choices(list(CHANGES), list(CHANGES.values()))
        genome = with_sum(genome, path, change(parts, terms, parts.rng.randrange(len(terms))))
    genome = _padded(parts, genome)
    if parts.chance(0.35):
        return genome
    density = parts.rng.choice((0, 0, 0, 0.4, 0.4, 1))  # the share of terms that get all variables

    def added(term: Term) -> list[int]:
        return parts.some_positive() if parts.chance(density * (1 - 0.7 * term.is_constant)) else []

    return with_free_exponents(genome, parts.variables, added, lambda: parts.chance(0.25))


def with_free_exponents(
    terms: Sum,
    variables: Sequence[Variable],
    added: Callable[[Term], Iterable[int]] = lambda term: (),
    frees_whole_power: Callable[[], bool] = lambda: False,
    in_brackets: bool = False,
) -> Sum:
    """The same function with its exponents free, and with `added` variables to the power of 0."""
    # Brackets share a common factor with their own term, so one term in them stays as it is.
    kept = min(terms, key=lambda term: len(term.powers)) if in_brackets else None
    result = []
    for term in terms:
        powers = term.powers if term is kept else _freed(term.powers, variables, added(term))
        factors = tuple(
            Factor(
                name,
                with_free_exponents(inner, variables, added, frees_whole_power, name == BRACKETS),
                e + NUDGE if e % 1 or (name == BRACKETS and frees_whole_power()) else e,
            )
            for name, inner, e in term.factors
        )
        result.append(Term(term.coefficient, powers, factors))
    return tuple(result)


def _freed(powers: Powers, variables: Sequence[Variable], added: Iterable[int]) -> Powers:
    exponents = dict.fromkeys(added, 0.0) | dict(powers)
    return tuple((v, e + NUDGE * variables[v].takes_real_powers) for v, e in exponents.items())


def _padded(parts: Parts, genome: Sum) -> Sum:
    """Now and then, add a constant or a term without its factors. They cost little to try."""
    powers = parts.rng.choice(genome).powers if parts.chance(0.6) else ()
    if parts.chance(0.3) and all(term.factors or term.powers != powers for term in genome):
        return (*genome, Term(nan, powers))
    return genome


def _rounded(terms: Sum) -> Sum:
    """Round every exponent to a half, since odd exponents often only make up for a misfit."""
    return tuple(
        Term(
            coefficient,
            tuple((v, round(2 * e) / 2) for v, e in powers if round(2 * e)),
            tuple(Factor(f, _rounded(inner), round(2 * e) / 2 or e) for f, inner, e in factors),
        )
        for coefficient, powers, factors in terms
    )


def _times(powers: Powers, others: Powers) -> Powers:
    exponents = dict(powers)
    for variable, exponent in others:
        exponents[variable] = exponents.get(variable, 0.0) + exponent
    return tuple(power for power in exponents.items() if power[1])


def _with_factor(terms: Sum, i: int, factor: Factor) -> Sum:
    coefficient, powers, factors = terms[i]
    return with_item(terms, i, Term(coefficient, powers, (*factors, factor)))


def _change(frequency: float) -> Callable[[Change], Change]:
    def register(change: Change) -> Change:
        CHANGES[change] = frequency
        return change

    return register


@_change(14)
def _add_term(parts: Parts, terms: Sum, i: int) -> Sum:
    term = parts.one_of(
        (1.5 * all(not term.is_constant for term in terms), lambda: Term(nan)),
        (4, lambda: Term(nan, parts.powers())),
        (3, lambda: Term(nan, (), (parts.around(parts.argument()),))),
        (1.5, lambda: Term(nan, parts.powers(), (parts.around(parts.argument()),))),
    )
    return (*terms, term)


@_change(10)
def _add_relative(parts: Parts, terms: Sum, i: int) -> Sum:
    """Add a term like one that is there, but with other variables, numbers or factors."""
    _, powers, factors = terms[i]
    anew = tuple(Factor(f, parts.restarted(s) if f != BRACKETS else s, e) for f, s, e in factors)
    term = parts.one_of(
        (3, lambda: Term(nan, powers, (*factors, parts.around(parts.argument())))),
        (3, lambda: Term(nan, _times(powers, parts.powers()), factors)),
        (2 * (len(parts.variables) > 1), lambda: _renamed(terms[i], _shuffled_names(parts))),
        (3 * bool(factors), lambda: Term(nan, powers, anew)),
        (2 * bool(factors), lambda: Term(nan, _times(powers, parts.single()), factors * 2)),
    )
    return (*terms, term._replace(coefficient=nan))


def _shuffled_names(parts: Parts) -> dict[int, int]:
    names: dict[int, int] = {}
    for kind in dict.fromkeys(each.kind for each in parts.variables):
        alike = [i for i, each in enumerate(parts.variables) if each.kind == kind]
        names |= zip(alike, parts.rng.sample(alike, len(alike)), strict=True)
    return names


def _renamed(term: Term, names: dict[int, int]) -> Term:
    factors = [Factor(f, tuple(_renamed(t, names) for t in s), e) for f, s, e in term.factors]
    return Term(term.coefficient, tuple((names[v], e) for v, e in term.powers), tuple(factors))


@_change(5)
def _add_square(parts: Parts, terms: Sum, i: int) -> Sum:
    """Add the square of a difference, perhaps in place of the terms in the same variables."""
    square = parts.square()
    used = {variable for term in square.inner for variable, _ in term.powers}
    if parts.chance(0.5):
        terms = tuple(t for t in terms if not t.powers or not used.issuperset(dict(t.powers)))
    return (*terms, Term(nan, (), (square,)))


@_change(12)
def _add_factor(parts: Parts, terms: Sum, i: int) -> Sum:
    return _with_factor(terms, i, parts.factor())


@_change(6)
def _multiply_sum(parts: Parts, terms: Sum, i: int) -> Sum:
    if len(terms) == 1:
        return _add_factor(parts, terms, i)
    scale = terms[i].coefficient or 1.0
    inner = tuple(term._replace(coefficient=term.coefficient / scale) for term in terms)
    inner = with_item(inner, i, terms[i]._replace(coefficient=1.0))
    return (Term(scale, (), (Factor(BRACKETS, inner), parts.around(parts.argument()))),)


@_change(8)
def _cross(parts: Parts, terms: Sum, i: int) -> Sum:
    """Take a factor or a term from the donor."""
    if parts.chance(0.5) or not parts.terms:
        return _with_factor(terms, i, parts.borrowed())
    return (*terms, parts.rng.choice(parts.terms)._replace(coefficient=nan))


@_change(14)
def _replace_variable(parts: Parts, terms: Sum, i: int) -> Sum:
    """Put x + c, x + c · z or a function of x in the place of a variable x."""
    coefficient, powers, factors = terms[i]
    if not powers:
        return _add_factor(parts, terms, i)
    k = parts.rng.randrange(len(powers))
    variable, exponent = powers[k]
    x = Term(nan, ((variable, 1.0),))
    z = ((parts.rng.randrange(len(parts.variables)), 1.0),)
    exponent = parts.rng.choice(
        (exponent, 1.0, 2.0, nan) if exponent > 0 else (exponent, -1.0, -2.0, nan)
    )
    factor = parts.one_of(
        (3, lambda: parts.brackets((x,), exponent)),
        (4, lambda: parts.brackets((x, Term(nan, z)), exponent)),
        (4, lambda: parts.function((x,))),
    )
    return with_item(terms, i, Term(coefficient, with_item(powers, k), (*factors, factor)))


@_change(8)
def _wrap(parts: Parts, terms: Sum, i: int) -> Sum:
    """Put the whole sum, or one term, inside a function."""
    is_whole = len(terms) > 1 and parts.chance(0.6)
    inner = terms if is_whole else (terms[i],)
    if all(term.is_constant for term in inner):
        return _add_factor(parts, terms, i)
    factor = parts.around(parts.restarted(inner) if parts.chance(0.7) else inner)
    term = Term(nan, inner[0].powers if parts.chance(0.3) else (), (factor,))
    return (term,) if is_whole else with_item(terms, i, term)


@_change(14)
def _change_factor(parts: Parts, terms: Sum, i: int) -> Sum:
    """Give a factor another function or other numbers, replace it, or drop it."""
    coefficient, powers, factors = terms[i]
    if not factors:
        return _add_factor(parts, terms, i)
    k = parts.rng.randrange(len(factors))
    inner, others = factors[k].inner, with_item(factors, k)
    factors = parts.one_of(
        (4, lambda: (*others, parts.around(parts.restarted(inner)))),
        (1, lambda: (*others, parts.around(inner))),
        (3, lambda: (*others, parts.factor())),
        (1, lambda: (parts.factor(),)),
        (1, lambda: others),
    )
    return with_item(terms, i, Term(coefficient, powers, factors))


@_change(4)
def _change_powers(parts: Parts, terms: Sum, i: int) -> Sum:
    coefficient, powers, factors = terms[i]
    powers = _times(tuple(power for power in powers if parts.chance(0.7)), parts.powers())
    return with_item(terms, i, Term(coefficient if abs(coefficient) == 1 else nan, powers, factors))


@_change(4)
def _drop_term(parts: Parts, terms: Sum, i: int) -> Sum:
    return with_item(terms, i) or _add_term(parts, terms, i)


@_change(3)
def _share_factors(parts: Parts, terms: Sum, i: int) -> Sum:
    """Make one term's factors multiply the whole sum."""
    coefficient, powers, factors = terms[i]
    if not (factors and terms[1:]):
        return _add_relative(parts, terms, i)
    others = [Term(nan, term.powers) for term in with_item(terms, i)]
    return (Term(coefficient, (), (*factors, Factor(BRACKETS, (Term(1.0, powers), *others)))),)


@_change(3)
def _split_by_label(parts: Parts, terms: Sum, i: int) -> Sum:
    """Give a term a coefficient of its own for each label of a column."""
    columns = [each.column for each in parts.variables if each.kind == "binary"]
    if not columns:
        return _add_term(parts, terms, i)
    column = parts.rng.choice(columns)
    labels = [v for v, each in enumerate(parts.variables) if each.column == column]
    scales = [Term(nan, ((variable, 1.0),)) for variable in labels[1:] or labels]
    if parts.chance(0.3):
        return (*terms, *scales)
    return _with_factor(terms, i, Factor(BRACKETS, (Term(1.0), *scales)))
