"""Which candidates are tried, in which order, and which of them wins."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from math import inf

from gaexp.model_selection import formulas, noise
from gaexp.model_selection.approximators import decay_path, networks
from gaexp.model_selection.auto import linear
from gaexp.model_selection.candidates import Candidate, simplest_good
from gaexp.model_selection.cross_validation import CrossValidation
from gaexp.model_selection.laws import is_sum_of_products, linear_law, power_laws
from gaexp.model_selection.rejudging import cautious_choice, rejudged
from gaexp.model_selection.structure_stage import StructureStage
from gaexp.model_selection.typed.search import fit_typed_form
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.error_sizes import ErrorSizes
from gaexp.settings import ROBUST_LOSSES, ChosenLoss


class Contest:
    """Tries the candidates in turn, and holds those tried so far.

    With `errors_may_grow`, it also checks whether the errors grow with the target, and if so
    fits laws to relative errors.
    """

    def __init__(self, cv: CrossValidation, errors_may_grow: bool) -> None:
        self.cv, self.relative, self.errors_may_grow = cv, cv, errors_may_grow
        self.tried: list[Candidate] = []  # fitted to the loss that was asked for
        self.relative_laws: list[Candidate] = []  # fitted to errors that grow
        self.shorter: list[Candidate] = []  # formulas that are offered, but cannot win

    @property
    def entrants(self) -> list[Candidate]:
        """Every candidate."""
        return [*self.tried, *self.relative_laws, *self.shorter]

    def winner(self, loss: ChosenLoss) -> Candidate | None:
        """The simplest candidate that is good by this loss, or None if the budget covered none."""
        if exact := [each for each in (*self.tried, *self.relative_laws) if each.is_exact]:
            return exact[0]
        if not self.tried:
            return next(iter(self.relative_laws), None)
        if loss in ROBUST_LOSSES:
            return simplest_good(rejudged(self.cv, self.tried, loss))
        if loss != self.cv.loss:
            return cautious_choice(self.cv, self.tried, loss)
        relative = noise.better_law(self.relative, self.relative_laws, self.tried)
        return relative or simplest_good(self.tried)

    def enter_all(self, structure: StructureStage | None) -> Iterator[None]:
        """Judge the candidates, with a pause after each, until one reproduces every row."""
        if self.cv.spec.formulas:
            self.tried.append((yield from fit_typed_form(self.cv)))
        elif structure and structure.has_formulas:
            yield from self._with_formulas(structure)
        else:
            yield from self._with_power_laws()

    def _with_formulas(self, structure: StructureStage) -> Iterator[None]:
        cv = self.cv
        if self.errors_may_grow:
            self._use_error_sizes(formulas.growing_errors(structure, cv.objective(cv.spec, [1])))
        found = formulas.formulas(self.relative, structure)
        if self.relative is not cv:
            yield from self._enter(islice(found, 1), self.relative_laws)
        best = found if self.relative is cv else formulas.formulas(cv, structure)
        yield from self._enter(islice(best, 1), self.tried)
        # The search has tried linear models too, so one enters only if it is more accurate.
        loss = min((each.loss for each in self.tried), default=inf)
        yield from self._enter((each for each in _linear_laws(cv) if each.loss < loss), self.tried)
        # An established formula need only beat tanh units, as its search had product units. That
        # does not hold for a table so wide that the search left inputs out.
        if structure.saw_all_inputs and any(each.is_established for each in self.tried):
            yield from self._enter(networks(cv, _tanh_family(cv.spec), self.tried), self.tried)
        else:
            yield from self._enter(_approximators(cv, self.tried), self.tried)
        for candidate in found:
            self.shorter.append(candidate)
            yield

    def _with_power_laws(self) -> Iterator[None]:
        cv = self.cv
        yield from self._enter(_linear_laws(cv), self.tried)
        yield from self._enter(_approximators(cv, self.tried, _power_laws(cv)), self.tried)
        if self.errors_may_grow and not self._is_over:
            self._use_error_sizes(noise.growing_errors(cv, simplest_good(self.tried)))
        if self.relative is not cv:
            yield from self._enter(_linear_laws(self.relative), self.relative_laws)
            yield from self._enter(_power_laws(self.relative), self.relative_laws)

    def _use_error_sizes(self, sizes: ErrorSizes | None) -> None:
        if sizes:
            self.relative = replace(self.cv, loss="relative", error_sizes=sizes)

    @property
    def _is_over(self) -> bool:
        return any(each.is_exact for each in self.entrants)

    def _enter(self, candidates: Iterable[Candidate], entered: list[Candidate]) -> Iterator[None]:
        candidates = iter(candidates)
        while not self._is_over and (candidate := next(candidates, None)):
            entered.append(candidate)
            yield


def _linear_laws(cv: CrossValidation) -> Iterator[Candidate]:
    if cv.tries_linear and not cv.problem.classes:
        yield from linear_law(cv, linear(cv.spec))


def _power_laws(cv: CrossValidation) -> Iterator[Candidate]:
    if is_sum_of_products(cv.spec) and not cv.problem.classes:
        yield from power_laws(cv)


def _approximators(
    cv: CrossValidation, rivals: list[Candidate], laws: Iterable[Candidate] = ()
) -> Iterator[Candidate]:
    """Regularised networks, the simplest first. The `laws` come after the linear model."""
    spec = cv.spec
    if cv.tries_linear:
        yield from decay_path(cv, "a linear model", cv.objective(linear(spec), []))
    yield from laws
    is_product = is_sum_of_products(spec)
    given = {"product": spec.but(standard_logs=True)} if is_product else {"hidden": spec}
    yield from networks(cv, given | _tanh_family(spec), rivals)


def _tanh_family(spec: NetworkSpec) -> dict[str, NetworkSpec]:
    if not spec.any_family:
        return {}
    layers = [spec.layers[0].but(kind="sum", activation="tanh"), *spec.layers[1:]]
    return {"tanh": spec.but(layers=layers, standard_logs=True)}
