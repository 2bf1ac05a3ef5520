"""Seiffert: Multiple Layer Perceptron Training Using Genetic Algorithms."""

from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import EngFormatter
from scipy.stats import spearmanr

from gaexp.papers.claims import Claim, graded, near, of_all
from gaexp.papers.evidence import Evidence, remedies
from gaexp.reports.comparisons import Run, Sample
from gaexp.reports.figures import curves, style
from gaexp.reports.page import Block, Picture, Table
from gaexp.reports.statistics import ALPHA, expected_cost
from gaexp.reports.wording import number
from gaexp.tracking.models import model_of

SIMPLE = ("xor", "continuous_xor", "iris")
HARD = ("breast_cancer", "diabetes", "wine", "parity", "spirals")
TRAINERS = ("ga", "bp")
GROWING = {"iris, more hidden units": "seiffert_width", "parity, more bits": "seiffert_parity"}


class Seiffert:
    """The paper's figures and claims, from the runs of its presets."""

    title = "Seiffert"
    presets = (
        "seiffert_xor",
        "seiffert_simple",
        "seiffert_pace",
        "seiffert_hard",
        *GROWING.values(),
        "seiffert_step",
    )

    def __init__(self, evidence: Evidence) -> None:
        def by_problem(preset: str, problems: tuple[str, ...]) -> dict[tuple[str, str], Sample]:
            return {
                (problem, trainer): evidence.sample(
                    preset, f"problem={problem}", f"trainer={trainer}"
                )
                for problem in problems
                for trainer in TRAINERS
            }

        self.xor = {
            name: evidence.sample("seiffert_xor", f"network.activation={name}")
            for name in ("sigmoid", "tanh")
        }
        self.samples = by_problem("seiffert_simple", SIMPLE) | by_problem("seiffert_hard", HARD)
        # A solved XOR is too brief to time. The quickest long run gives the seconds per step.
        self.pace = {
            key: min(run.metrics["train_seconds"] / _steps(run) for run in sample.runs)
            for key, sample in by_problem("seiffert_pace", SIMPLE).items()
        }
        self.steps = {p: evidence.sample("seiffert_step", f"problem={p}") for p in ("xor", "iris")}
        self.lengths = {
            name: {_genes(evidence, sample): _steps_needed(sample) for sample in samples}
            for name, preset in GROWING.items()
            for samples in [evidence.samples(preset)]
        }

    def claims(self) -> Iterator[Claim]:
        """Each claim of the paper, graded."""
        yield from self._xor_claims()
        yield from self._speed_claims()
        yield from self._harder_claims()

    def _xor_claims(self) -> Iterator[Claim]:
        mean, best = (
            np.median([run.series(name)[0] for run in self.xor["tanh"].runs])
            for name in ("mean_normalised_error", "best_normalised_error")
        )
        yield Claim(
            "XOR's first population has a known error",
            "average 0.5, fittest 0.4",
            f"average {mean:.2f}, fittest {best:.2f}",
            "each: within 0.1",
            of_all([abs(mean - 0.5) <= 0.1, abs(best - 0.4) <= 0.1]),
        )
        spans = {name: _among_solved(sample, [0.1, 0.5, 0.9]) for name, sample in self.xor.items()}
        yield Claim(
            "A typical run solves XOR in 42 generations",
            "42",
            "; ".join(
                f"{name} {number(median)} ({number(low)} to {number(high)})"
                for name, (low, median, high) in spans.items()
            ),
            "each activation: 42 is within the middle 80% of solved runs",
            of_all(low <= 42 <= high for low, _, high in spans.values()),
        )
        yield Claim(
            "Both methods solve the simple problems",
            "“no problem”",
            self._successes(SIMPLE),
            "each: solved by over half of the runs",
            of_all(_success(self.samples[p, t]) > 0.5 for p in SIMPLE for t in TRAINERS),
        )

    def _speed_claims(self) -> Iterator[Claim]:
        ga, bp = (_among_solved(self.samples["xor", t], [0.5])[0] for t in TRAINERS)
        yield Claim(
            "On XOR, BP needs more iterations than the GA generations",
            "50 to 100×",
            f"{number(bp / ga)}× ({number(bp)} against {number(ga)}, in solved runs)",
            "ratio",
            near(bp / ga, 50, 100),
        )
        quicker = self.pace["xor", "ga"] / self.pace["xor", "bp"]
        says = "On XOR, an iteration is quicker than a generation"
        yield Claim(says, "20 to 50×", f"{number(quicker)}×", "ratio", near(quicker, 20, 50))
        seconds = {p: [self._expected_seconds(p, t) for t in TRAINERS] for p in SIMPLE}
        slower = {problem: ga / bp for problem, (ga, bp) in seconds.items()}
        yield Claim(
            "On XOR, the two take similar time",
            "the GA takes 0.2 to 4× BP's",
            f"{number(slower['xor'])}×, in expected time to a solution",
            "within their range; partly within twice it",
            graded(0.2 <= slower["xor"] <= 4, 0.1 <= slower["xor"] <= 8),
        )
        yield Claim(
            "BP outperforms the GA on simple problems",
            "yes",
            "; ".join(
                f"{problem} GA {number(1000 * ga)} ms, BP {number(1000 * bp)} ms"
                for problem, (ga, bp) in seconds.items()
            ),
            "each: BP's expected time to a solution is less",
            of_all(bp < ga for ga, bp in seconds.values()),
        )

    def _harder_claims(self) -> Iterator[Claim]:
        yield Claim(
            "On harder problems BP mostly fails, and the GA succeeds",
            "on microscope data",
            self._successes(HARD),
            "each stand-in: over half of the GA's runs solve it, and under half of BP's",
            of_all(
                _success(self.samples[p, "ga"]) > 0.5 > _success(self.samples[p, "bp"])
                for p in HARD
            ),
        )
        unsolved = [run for p in HARD for run in self.samples[p, "ga"].runs if not _solved(run)]
        errors = [run.series("kept_error") for run in unsolved]
        gaining = sum(each[-1] < 0.99 * each[len(each) * 3 // 4] for each in errors)
        yield Claim(
            "There, the GA keeps gaining with more generations",
            "yes",
            f"{gaining} of {len(errors)} unsolved runs gain 1% in their last quarter",
            "90% of them; partly 50%",
            graded(gaining >= 0.9 * len(errors), gaining >= 0.5 * len(errors)),
        )
        trends = {name: _trend(needed) for name, needed in self.lengths.items()}
        yield Claim(
            "Longer chromosomes need more generations",
            "yes",
            "; ".join(f"{name}: ρ {rho:.2f} (p {p:.2g})" for name, (rho, p) in trends.items()),
            "each: Spearman's ρ is positive at 5%, with unsolved runs last",
            of_all(rho > 0 and p < ALPHA for rho, p in trends.values()),
        )
        shares = {problem: _success(sample) for problem, sample in self.steps.items()}
        yield Claim(
            "The GA can train units that have no gradient",
            "proposed, not run",
            "step units solve " + ", ".join(f"{p} in {s:.0%}" for p, s in shares.items()),
            "each: solved by over half of the runs",
            of_all(share > 0.5 for share in shares.values()),
        )

    def exhibits(self) -> Iterator[Block]:
        """The paper's figure, and ours for the claims that it makes in words."""
        targets = sorted({_target(sample) for sample in self.samples.values()})
        bp = self.samples["xor", "bp"]
        yield (
            "A run has solved its problem at a normalised training error of "
            f"{' or '.join(map(number, targets))}: the mean absolute error over the target's "
            f"range. BP is gradient descent with a momentum of {bp.params['trainer.momentum']}, "
            f"and has {remedies(bp)}. His microscope data is not public, so the harder problems "
            "are stand-ins."
        )
        yield self._figure_2()
        yield self._table()
        yield self._races(SIMPLE, "seiffert-simple")
        yield self._races(HARD, "seiffert-hard")
        yield self._lengths()
        steps = {f"{problem}, step units": sample for problem, sample in self.steps.items()}
        figure = curves.in_pairs(steps, "kept_normalised_error")
        figure.axes[0].set(yscale="linear", ylim=(-0.02, 0.55))  # solved is exactly 0
        caption = "The GA on step units. Each seed, with the median in black."
        yield style.picture(figure, "seiffert-step", caption)

    def _figure_2(self) -> Picture:
        figure, (row,) = style.panels(1, 2, sharey=True)
        for axes, (name, sample) in zip(row, self.xor.items(), strict=True):
            runs = sorted(list(filter(_solved, sample.runs)) or sample.runs, key=_steps)
            run = runs[len(runs) // 2]
            for index, (label, kind) in enumerate({"fittest": "best", "average": "mean"}.items()):
                values = run.series(f"{kind}_normalised_error")
                axes.plot(values, label=label, **style.line_of(index))
            axes.axhline(_target(sample), color="black", ls=":", lw=1, label="target")
            axes.set_title(f"{name}, seed {run.stored.seed}")
            style.count_along(axes, "generation")
        row[0].set_ylabel("normalised error")
        style.legend_above(figure, row[0], 3)
        return style.picture(figure, "seiffert-2", "Figure 2. The median solved run on XOR.")

    def _table(self) -> Table:
        rows = [
            [
                *key,
                f"{_success(sample):.0%}",
                number(_among_solved(sample, [0.5])[0]),
                *(
                    [number(1e6 * self.pace[key]), number(1e3 * self._expected_seconds(*key))]
                    if key in self.pace
                    else ["–", "–"]
                ),
                *(number(sample.median(m)) for m in ("train_seconds", "train_rmse", "test_rmse")),
            ]
            for key, sample in self.samples.items()
        ]
        header = ["problem", "trainer", "solved", "steps to solve", "µs a step"]
        header += ["expected ms to solve", "seconds a run", "train RMSE", "test RMSE"]
        caption = (
            "Medians. A step is a generation or an iteration, timed on the quickest of a few long "
            "runs. Expected times count the steps of failed runs too."
        )
        return Table(caption, header, rows, text_columns=2)

    def _races(self, problems: tuple[str, ...], name: str) -> Picture:
        rows = -(-len(problems) // 3)
        figure, grid = style.panels(rows, 3, 0.4 + 2 * rows)
        for axes, problem in zip(grid.flat, problems, strict=False):
            samples = {trainer.upper(): self.samples[problem, trainer] for trainer in TRAINERS}
            curves.draw_medians(axes, samples, "kept_normalised_error", "evaluations")
            axes.axhline(_target(samples["GA"]), color="black", ls=":", lw=1, label="target")
            axes.set(title=problem, xscale="log")
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.minorticks_off()
        for axes in grid.flat[len(problems) :]:
            axes.remove()
        style.legend_above(figure, grid[0, 0], 3)
        caption = "GA against BP at equal work. Medians, in a band that holds half of the seeds."
        return style.picture(figure, name, caption)

    def _lengths(self) -> Picture:
        figure, (row,) = style.panels(1, 2)
        for axes, (name, by_length) in zip(row, self.lengths.items(), strict=True):
            labels = []
            for place, (genes, needed) in enumerate(sorted(by_length.items())):
                across = place + np.linspace(-0.2, 0.2, len(needed))
                axes.plot(across, needed, alpha=0.6, mew=0, **style.dots_of(0))
                axes.plot(place, np.median(needed), "k_", ms=24, mew=1.6)
                labels.append(f"{genes}\n{np.isfinite(needed).mean():.0%}")
            axes.set_xticks(range(len(labels)), labels)
            axes.set(title=name, xlabel="genes, and runs solved", ylabel="generations to solve")
        caption = "Generations against chromosome length. A bar is the median of all runs."
        return style.picture(figure, "seiffert-length", caption)

    def _expected_seconds(self, problem: str, trainer: str) -> float:
        runs = self.samples[problem, trainer].runs
        steps = expected_cost(list(map(_steps, runs)), list(map(_solved, runs)))
        return float(steps * self.pace[problem, trainer])

    def _successes(self, problems: tuple[str, ...]) -> str:
        shares = {p: [_success(self.samples[p, trainer]) for trainer in TRAINERS] for p in problems}
        return "; ".join(f"{p} GA {ga:.0%}, BP {bp:.0%}" for p, (ga, bp) in shares.items())


def _target(sample: Sample) -> float:
    return float(sample.params["stop.error"])


def _solved(run: Run) -> bool:
    return run.stored.tags["stop_reason"] == "error_target"


def _success(sample: Sample) -> float:
    return float(np.mean(list(map(_solved, sample.runs))))


def _steps(run: Run) -> float:
    """Iterations, or generations with the first population among them."""
    return run.metrics.get("iterations", len(run.series("generation")))


def _steps_needed(sample: Sample) -> np.ndarray:
    return np.array([_steps(run) if _solved(run) else np.inf for run in sample.runs])


def _among_solved(sample: Sample, shares: list[float]) -> np.ndarray:
    """Quantiles of the steps to a solution; NaN if there was none."""
    return np.quantile([_steps(run) for run in sample.runs if _solved(run)] or [np.nan], shares)


def _genes(evidence: Evidence, sample: Sample) -> int:
    return len(model_of(evidence.store, sample.runs[0].stored).weights)


def _trend(by_length: dict[int, np.ndarray]) -> tuple[float, float]:
    pairs = np.array([(genes, steps) for genes, each in by_length.items() for steps in each])
    if (pairs == pairs[0]).all(axis=0).any():  # nothing varies, as when no run solves it
        return 0.0, 1.0
    rho, p = spearmanr(pairs)
    return float(rho), float(p)
