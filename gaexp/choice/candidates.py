"""The networks worth trying on a table, simplest first."""

from collections.abc import Iterator

import numpy as np

from gaexp.choice.simplifying import is_exact, misses, simplify
from gaexp.choice.validating import Candidate, Folds
from gaexp.problems.problem import Problem
from gaexp.settings import LayerSpec, NetworkSpec, Plain, Settings, WeightDecay
from gaexp.trainers.fitting import curve_fit, global_fit
from gaexp.trainers.task import Task

SIZES = (1, 2, 4, 8, 12, 18, 27)
DECAYS = (1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-7)
MOST_WEIGHTS = 320
LAW_TERMS = (1, 2, 3, 4)
LAW_ROWS = 400  # enough to find the exponents
LAW_WEIGHTS = 50
LAW_UNEXPLAINED = 0.01  # several unregularised terms are trusted only if they explain the rest


def sized(spec: NetworkSpec, hidden: list[int]) -> NetworkSpec:
    layers = [layer.but(units=hidden) if layer.units == "auto" else layer for layer in spec.layers]
    return spec.but(layers=layers, hidden=hidden)


def with_decay(settings: Settings, strength: float) -> Settings:
    if not chooses_decay(settings):
        return settings
    penalty = (
        WeightDecay(kind="weight_decay", strength=strength) if strength else Plain(kind="none")
    )
    return settings.but(penalty=penalty)


def chooses_decay(settings: Settings) -> bool:
    return isinstance(settings.penalty, WeightDecay) and settings.penalty.strength == "auto"


class Candidates:
    def __init__(self, problem: Problem, settings: Settings, folds: Folds, seed: int) -> None:
        # Scaling covers every row that the final fit will see.
        self.problem = problem.merged()
        self.settings, self.folds, self.seed = (
            settings.but(precision="float64", ridge=0),
            folds,
            seed,
        )
        spec = settings.network
        self.sizes = [[size] for size in SIZES] if spec.hidden == "auto" else [spec.hidden]
        self.is_product = [(each.kind, each.activation) for each in spec.layers] == [
            ("product", "linear"),
            ("sum", "linear"),
        ]

    def __iter__(self) -> Iterator[Candidate]:
        spec, numeric = self.settings.network, not self.problem.classes
        if spec.any_family and spec.hidden == "auto":
            linear = spec.but(layers=[LayerSpec(name="output", units="outputs")])
            if numeric:
                yield self._simplified("a linear model", self._task(linear, [], 0), None)
            yield from self._regularised("a linear model", linear, [])
        if self.is_product and numeric:
            yield from self._laws()
        if self.is_product:
            yield from self._growing("product", spec.but(standard_logs=True))
        else:
            yield from self._growing("hidden", spec)
        if spec.any_family:
            hidden = spec.layers[0].but(kind="sum", activation="tanh")
            yield from self._growing("tanh", spec.but(layers=[hidden, *spec.layers[1:]]))

    def _task(self, spec: NetworkSpec, hidden: list[int], decay: float) -> Task:
        settings = with_decay(self.settings, decay).but(network=sized(spec, hidden))
        return Task.of(self.problem, settings).but(rows=self.folds.rows)

    def _laws(self) -> Iterator[Candidate]:
        """Sums of a few power laws, with exponents found by the GA and then simplified."""
        spec = self.settings.network
        numbers = self.problem.train.x[:, [not column.labels for column in self.problem.inputs]]
        policies = [spec.powers] + (
            ["signed"] if spec.powers == "positive" and (numbers <= 0).any() else []
        )
        for hidden in [[terms] for terms in LAW_TERMS] if spec.hidden == "auto" else self.sizes:
            for powers in policies:
                task = self._task(spec.but(powers=powers), hidden, 0)
                if task.network.free_count > min(LAW_WEIGHTS, len(task.rows) - 2):
                    return
                # Powers of zero jump as an exponent passes 0, which would blind the search.
                powered = [f.column for f in task.scaling.features if f.role != "exponential"]
                smooth = task.rows[task.rows.x[:, powered].all(axis=1)]
                if len(smooth) < len(task.rows) / 3:
                    continue
                weights = self._exponents(task.but(rows=smooth[:: -(-len(smooth) // LAW_ROWS)]))
                search = task.but(rows=smooth)
                weights = curve_fit(search, self.settings, start=weights)
                with np.errstate(all="ignore"):
                    unexplained = np.mean(misses(search, weights) ** 2)
                if unexplained < LAW_UNEXPLAINED or (
                    hidden == [1] and powers == spec.powers and unexplained < 1
                ):
                    yield self._simplified("a power law", search, weights)

    def _exponents(self, task: Task) -> np.ndarray:
        """A second and third try go only to fits that are close enough to be laws."""
        found = []
        for attempt in range(3):
            found.append(global_fit(task, self.settings, (self.seed, attempt)))
            best = found[task.scores_of(np.array(found))[0].argmin()]
            with np.errstate(all="ignore"):
                if is_exact(task, best) or np.mean(misses(task, best) ** 2) > 10 * LAW_UNEXPLAINED:
                    break
        return best

    def _simplified(self, description: str, task: Task, weights: np.ndarray | None) -> Candidate:
        if weights is None:
            weights = curve_fit(task, self.settings)
        simple, start = (
            simplify(task, weights, self.settings)
            if len(weights) <= LAW_WEIGHTS
            else (task, weights)
        )
        simple = simple.but(rows=self.folds.rows)
        fitted = self.folds.fit(simple, lambda _, fold: curve_fit(fold, self.settings, start=start))
        return self.folds.judge(description, simple, fitted, task)

    def _growing(self, units: str, spec: NetworkSpec) -> Iterator[Candidate]:
        """Larger and larger networks, until two in a row bring nothing."""
        best, setbacks, decays = np.inf, 0, DECAYS
        for hidden in self.sizes:
            if best < np.inf and self._task(spec, hidden, 0).network.free_count > MOST_WEIGHTS:
                return
            name = f"{'+'.join(map(str, hidden))} {units} unit{'' if hidden == [1] else 's'}"
            tried = []
            for candidate in self._regularised(name, spec, hidden, decays):
                tried.append(candidate.loss)
                yield candidate
            # The next size starts a little above this one's best decay.
            decays = DECAYS[max(0, DECAYS.index(decays[np.argmin(tried)]) - 2) :]
            best, setbacks = min(best, *tried), 0 if min(tried) < 0.99 * best else setbacks + 1
            if setbacks == 2:
                return

    def _regularised(
        self, name: str, spec: NetworkSpec, hidden: list[int], decays: tuple[float, ...] = DECAYS
    ) -> Iterator[Candidate]:
        """Weaker and weaker decay, each fit starting from the last, while that helps."""
        fitted: list = [None] * len(self.folds.parts)
        best = np.inf
        for decay in decays if chooses_decay(self.settings) else (0.0,):
            task = self._task(spec, hidden, decay)
            if any(layer.product for layer in task.network.layers):
                task = task.but(scaling=task.scaling.guarded(outputs=task.loss != "cross_entropy"))
            fitted = self.folds.fit(
                task, lambda i, fold, starts=fitted: self._refit(i, fold, starts[i])
            )
            candidate = self.folds.judge(
                f"{name} with weight decay {decay:g}" if decay else name, task, fitted
            )
            yield candidate
            if candidate.loss > 0.995 * best:
                return
            best = candidate.loss

    def _refit(self, fold: int, task: Task, start: np.ndarray | None) -> np.ndarray:
        seed = (self.seed, fold)
        if any(layer.activation == "step" for layer in task.network.layers):
            return global_fit(task, self.settings, seed)
        if start is not None:  # stronger decay may have silenced units, which then have no slope
            start = start + np.random.default_rng(seed).normal(0, 0.03, len(start))
        return curve_fit(task, self.settings, seed, start, iterations=60)
