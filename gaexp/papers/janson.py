"""Janson & Frenzel (1993): Training Product Unit Neural Networks with Genetic Algorithms."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gaexp.errors import UserError
from gaexp.papers.claims import Claim, graded, lower, near, of_all
from gaexp.papers.evidence import Evidence, remedies
from gaexp.reports import landscape
from gaexp.reports.comparisons import Run, Sample, predictions_of
from gaexp.reports.figures import curves, finals, style
from gaexp.reports.figures.surfaces import surfaces
from gaexp.reports.page import Block, Picture, Table
from gaexp.reports.rebuilding import Solution, rebuild
from gaexp.reports.statistics import difference
from gaexp.reports.wording import number

# The paper's Tables 1 to 3. Each has these widths, at 3 V and 303 K.
WIDTHS = np.array([2, 3, 4, 6, 8, 12, 16, 24])
TABLE_1 = [1.026, 3.806, 6.593, 12.04, 17.52, 28.51, 39.51, 61.52]
TABLE_2 = [9.179998, 9.183343, 9.186628, 9.193188, 9.199744, 9.212848, 9.225952, 9.252160]
TABLE_3 = [1.959561, 2.804309, 4.101839, 5.501904, 7.928023, 12.300184, 14.906841, 23.877340]
CORRECT = float(np.sqrt(np.mean((TABLE_3 - WIDTHS) ** 2)))  # the RMSE of their best network
RMSE = "train_rmse"
SETTINGS = {"raw": "janson_trap", "scaled": "janson_penalty"}
SEEDED = {"raw": "janson_trap_seeded", "scaled": "janson_seeded"}


class Janson:
    """The paper's figures and claims, from the runs of its presets."""

    title = "Janson & Frenzel"
    presets = (
        *SETTINGS.values(),
        *SEEDED.values(),
        "janson_parameters",
        "janson_bp",
        "janson_hybrid",
    )

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.plain, self.penalised = (
            {name: evidence.sample(preset, penalty) for name, preset in SETTINGS.items()}
            for penalty in ("penalty=none", "penalty=adjacent")
        )
        self.seeded = {name: evidence.sample(preset) for name, preset in SEEDED.items()}
        self.grid = {
            (size, rate): evidence.sample(
                "janson_parameters", f"population={size}", f"mutation.rate={rate}"
            )
            for rate in (0.001, 0.01)
            for size in (100, 30)
        }
        self.descents = {
            start: evidence.sample("janson_bp", f"trainer.start={start}")
            for start in ("range", "small")
        }
        self.methods = {
            (trainer, optimizer): evidence.sample(
                "janson_hybrid", f"trainer={trainer}", f"trainer.optimizer={optimizer}"
            )
            for optimizer in ("gd", "lm")
            for trainer in ("bp", "hybrid")
        }
        self.minima = {name: self._minima(name) for name in SETTINGS}
        self.lines = {name: landscape.line(ends, 901) for name, ends in self.minima.items()}

    def _minima(self, setting: str) -> dict[str, Solution]:
        """As in the paper: a typical run without the penalty, and the best run with it."""
        runs = {
            "local minimum": self.plain[setting].median_run(RMSE),
            "global minimum": self.penalised[setting].best_first(RMSE)[0],
        }
        minima = {name: rebuild(self.evidence.store, run.stored) for name, run in runs.items()}
        local, best = minima.values()
        if np.array_equal(local.weights, best.weights):
            raise UserError(
                "The runs with and without the penalty ended at the same weights, so there are "
                "no two minima to compare. Raise --generations."
            )
        return minima

    def claims(self) -> Iterator[Claim]:
        """Each claim of the paper, graded."""
        yield from self._trap_claims()
        yield from self._parameter_claims()
        yield from self._gradient_claims()

    def _trap_claims(self) -> Iterator[Claim]:
        flat = {name: [self._is_flat(run) for run in s.runs] for name, s in self.plain.items()}
        share, typical = np.mean(flat["raw"]), self.plain["raw"].median_run(RMSE)
        low, high = np.quantile(self._outputs(typical)[1], [0.25, 0.75])
        yield Claim(
            "Without a penalty the GA finds a flat answer",
            "every run gives about 10 µm",
            "flat in "
            + ", ".join(f"{sum(f)} of {len(f)} {name} runs" for name, f in flat.items())
            + f"; yet the median raw run has RMSE {number(typical.metrics[RMSE])}, and half of its "
            f"outputs lie from {low:.1f} to {high:.1f} µm",
            "outputs vary under a quarter as much as targets, in 90% of raw runs; partly in 50%",
            graded(share >= 0.9, share >= 0.5),
        )
        errors = {n: (self.penalised[n].values(RMSE), self.plain[n].values(RMSE)) for n in SETTINGS}
        yield Claim(
            "The penalty leads it to a correct answer",
            f"best RMSE {CORRECT:.3f} µm (Table 3)",
            "; ".join(
                f"{name}: best {number(a.min())}, median {number(np.median(a))} against "
                f"{number(np.median(b))} without"
                for name, (a, b) in errors.items()
            ),
            "each setting: the best run matches theirs, and the penalty wins the test",
            of_all(
                a.min() <= CORRECT and difference(a, b).favours_first for a, b in errors.values()
            ),
        )
        fits = {
            name: (np.median([_rmse_at(run, 0) for run in sample.runs]), sample.median(RMSE))
            for name, sample in self.seeded.items()
        }
        yield Claim(
            "Seeded with a curve fit, it improves the fit to a correct answer",
            "yes",
            "; ".join(f"{n}: RMSE from {number(a)} to {number(b)}" for n, (a, b) in fits.items()),
            "each setting: it gains 10% on the seed, and matches Table 3",
            of_all(last <= min(CORRECT, 0.9 * first) for first, last in fits.values()),
        )
        error, total = self.lines["raw"].heights.values()
        (local,), (best,) = self.lines["raw"].marks.values()
        ridge = np.nanmax(error[local : best + 1]) / max(error[local], error[best])
        at_local, at_best = total[local] / error[local], total[best] / error[best]
        yield Claim(
            "Peaks part the two minima, and the penalty raises only the flat one",
            "Figures 5 and 6",
            f"raw: the peak is {number(ridge)}× the flat one; the penalty multiplies that by "
            f"{number(at_local)}, and the other by {number(at_best)}",
            "each: the peak over 2×; the flat one over 10×; the other under 2×",
            of_all([ridge > 2, at_local > 10, at_best < 2]),
        )

    def _parameter_claims(self) -> Iterator[Claim]:
        large, small = self.grid[100, 0.001], self.grid[30, 0.001]
        gain = np.median([_early_share(run, "kept_error") for run in large.runs + small.runs])
        loss = np.median([_early_share(run, "diversity") for run in large.runs + small.runs])
        yield Claim(
            "Runs gain fast and then slowly, as diversity is lost",
            "Figures 7 and 8",
            f"the first fifth has {gain:.0%} of the fall in log error, {loss:.0%} in log diversity",
            "each: over 50%",
            of_all([gain > 0.5, loss > 0.5]),
        )
        yield lower(
            "Population 30 loses its diversity sooner than 100",
            "yes",
            "halved by generation",
            *map(_half_lives, (small, large)),
        )
        rmse = {key: sample.values(RMSE) for key, sample in self.grid.items()}
        says = "Population 100 finds better answers than 30"
        yield lower(says, "Figures 7 and 8", "RMSE", rmse[100, 0.001], rmse[30, 0.001])
        work = small.median("evaluations")
        yield lower(
            "At equal work, population 30 is ahead",
            "500 generations against 150",
            f"RMSE at {work:,.0f} evaluations",
            *(np.array([_rmse_at(run, work) for run in s.runs]) for s in (small, large)),
        )
        says = "For population 100, 0.1% mutation beats 1%"
        yield lower(says, "Figures 7 and 9", "RMSE", rmse[100, 0.001], rmse[100, 0.01])
        says = "For population 30, 1% mutation beats 0.1%"
        yield lower(says, "Figures 8 and 10", "RMSE", rmse[30, 0.01], rmse[30, 0.001])

    def _gradient_claims(self) -> Iterator[Claim]:
        ga = self.grid[100, 0.001]
        best = ga.values("train_sse").min()
        ratios = {name: s.values("train_sse").min() / best for name, s in self.descents.items()}
        yield Claim(
            "Backpropagation's best SSE is worse than the GA's",
            "5 to 20×",
            f"{number(ratios['range'])}× from the GA's range, {number(ratios['small'])}× from "
            "small weights",
            "ratio, for the better start",
            near(min(ratios.values()), 5, 20),
        )
        levels = {name: _resting_levels(sample) for name, sample in self.descents.items()}
        yield Claim(
            "Backpropagation is trapped in many local minima",
            "at least 12, in 50 runs",
            f"it stalls short of a correct answer at {levels['range']} levels of error from the "
            f"GA's range, {levels['small']} from small weights",
            "each start: 12 levels that are 5% apart",
            of_all(count >= 12 for count in levels.values()),
        )
        held_out = {key: sample.values("test_rmse") for key, sample in self.methods.items()}
        yield Claim(
            "The GA and then gradients would beat either",
            "proposed, not run",
            f"test RMSE: GA {number(ga.median('test_rmse'))}; "
            + "; ".join(f"{t} {o} {number(np.median(v))}" for (t, o), v in held_out.items()),
            "each optimiser: the hybrid wins the test against both",
            of_all(
                all(
                    difference(held_out["hybrid", optimizer], other).favours_first
                    for other in (ga.values("test_rmse"), held_out["bp", optimizer])
                )
                for optimizer in ("gd", "lm")
            ),
        )

    def exhibits(self) -> Iterator[Block]:
        """The paper's tables and figures, redrawn."""
        yield (
            "The data, the network, the weights' ranges and the penalty are reconstructed. "
            + " ".join(f"The {name} setting {_setting(s)}." for name, s in self.plain.items())
        )
        yield self._tables()
        yield from self._trap_figures()
        grid = {
            f"population {n}, mutation {100 * rate:g}%": s for (n, rate), s in self.grid.items()
        }
        yield style.picture(
            curves.in_pairs(grid, "best_fitness"),
            "janson-7-10",
            "Figures 7 to 10, with the penalty. Each seed, with the median in black.",
        )
        yield style.picture(
            curves.medians(grid, ["kept_error", "diversity"]),
            "janson-equal-work",
            "The same runs, also at equal work. Medians, in a band that holds half of the seeds.",
        )
        yield self._histogram()
        yield self._overview()

    def _trap_figures(self) -> Iterator[Picture]:
        def beside_plain(kind: str, others: dict[str, Sample], series: str) -> Figure:
            samples = {
                f"{name} inputs, {label}": each[name]
                for name in SETTINGS
                for label, each in (("the plain GA", self.plain), (kind, others))
            }
            return curves.in_pairs(samples, series, one_scale=False)

        figure = beside_plain("with the penalty", self.penalised, "best_fitness")
        caption = "Figures 3 and 4. Each seed, with the median in black."
        yield style.picture(figure, "janson-3-4", f"{caption} Fitness includes the penalty.")
        figure = beside_plain("seeded", self.seeded, "best_error")
        caption = (
            "A random first population, and one seeded with a curve fit. Neither has a penalty."
        )
        yield style.picture(figure, "janson-seeded", caption)
        for name, line in self.lines.items():
            caption = (
                f"Figures 5 and 6, on {name} inputs. The line from the median run without the "
                "penalty to the best run with it, which the paper calls the global minimum."
            )
            yield style.picture(surfaces(line), f"janson-5-6-{name}", caption)

    def _tables(self) -> Table:
        conductances = self.minima["raw"]["local minimum"].objective.rows.x[:, 2]
        flat = self._outputs(self.plain["raw"].median_run(RMSE))[1]
        raw, scaled = (self._outputs(s.best_first(RMSE)[0])[1] for s in self.penalised.values())
        columns: dict[str, Any] = {
            "width": WIDTHS,
            "conductance: Table 1": TABLE_1,
            "ours": conductances,
            "no penalty: Table 2": TABLE_2,
            "our median raw run": flat,
            "penalty: Table 3": TABLE_3,
            "our best raw run": raw,
            "our best scaled run": scaled,
        }
        rows = [[f"{each[row]:.4g}" for each in columns.values()] for row in range(len(WIDTHS))]
        caption = "Tables 1 to 3, at 3 V and 303 K. Conductances are in µmho, all else in µm."
        return Table(caption, list(columns), rows, text_columns=0)

    def _histogram(self) -> Picture:
        samples = {
            "backpropagation from the GA's range": self.descents["range"],
            "backpropagation from small weights": self.descents["small"],
            "the GA with the penalty": self.grid[100, 0.001],
        }
        caption = f"Figure 11. Each backpropagation run has {remedies(self.descents['small'])}."
        return style.picture(finals.histograms(samples, "train_sse"), "janson-11", caption)

    def _overview(self) -> Picture:
        samples = {
            "GA": self.plain["scaled"],
            "GA with the penalty": self.grid[100, 0.001],
            "gradient descent": self.methods["bp", "gd"],
            "GA, then descent": self.methods["hybrid", "gd"],
            "Levenberg-Marquardt": self.methods["bp", "lm"],
            "GA, then L-M": self.methods["hybrid", "lm"],
        }
        figure, ((left, right),) = style.panels(1, 2, 3.0)
        curves.draw_medians(left, samples, "kept_error", "evaluations")
        left.set_ylabel("training SSE, median of seeds")
        finals.draw_spread(right, samples, "test_rmse")
        right.set_xlabel("test RMSE of each seed, µm")
        style.legend_above(figure, left, 3)
        curves.explain_rise(figure, samples, ["kept_error"])
        caption = (
            "The closing proposal, on scaled inputs. A ring marks where the GA hands over. The "
            f"gradient methods on their own have {remedies(self.methods['bp', 'gd'])}."
        )
        return style.picture(figure, "overview", caption)

    def _outputs(self, run: Run) -> list[np.ndarray]:
        """Expected and calculated, on the training rows."""
        return [each[:, 0] for each in predictions_of(self.evidence.store, run)["splits"]["train"]]

    def _is_flat(self, run: Run) -> bool:
        expected, calculated = self._outputs(run)
        return bool(calculated.std() < expected.std() / 4)


def _setting(sample: Sample) -> str:
    params = sample.params
    scaled = params["network.scale_inputs"] == "True"
    inputs = "divides inputs by their geometric means" if scaled else "has unscaled inputs"
    exponents, others = (float(params[f"network.{kind}_range"]) for kind in ("exponent", "weight"))
    return f"{inputs}, with exponents within ±{exponents:g} and other weights within ±{others:g}"


def _rmse_at(run: Run, evaluations: float) -> float:
    """The RMSE of the model that a stop after this many evaluations would have given."""
    points = max(1, int(np.searchsorted(run.series("evaluations"), evaluations, side="right")))
    error = run.series("kept_error")[points - 1]
    return float(run.metrics[RMSE] * np.sqrt(error / run.metrics["train_sse"]))


def _early_share(run: Run, series: str) -> float:
    """The share of the series' whole fall, on a log scale, that comes in its first fifth."""
    least = np.log(np.fmin.accumulate(run.series(series)))
    fall = least[0] - least[-1]
    return float((least[0] - least[len(least) // 5]) / fall) if fall else 0.0


def _half_lives(sample: Sample) -> np.ndarray:
    halved = [run.series("diversity") < run.series("diversity")[0] / 2 for run in sample.runs]
    return np.array([each.argmax() if each.any() else np.inf for each in halved])


def _resting_levels(sample: Sample) -> int:
    stalled = [run for run in sample.runs if run.stored.tags["stop_reason"] == "converged"]
    count, level = 0, CORRECT
    for error in sorted(run.metrics.get(RMSE, np.inf) for run in stalled):
        if error > 1.05 * level:
            count, level = count + 1, error
    return count
