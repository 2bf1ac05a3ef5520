"""Our runs of the paper's experiments, and how their successes and steps are counted."""

import numpy as np

from gaexp.papers.evidence import Evidence
from gaexp.reports.comparisons import Run, Sample
from gaexp.reports.statistics import expected_cost
from gaexp.tracking.models import model_of

SIMPLE = ("xor", "continuous_xor", "iris")
HARD = ("breast_cancer", "diabetes", "wine", "parity", "spirals")
TRAINERS = ("ga", "bp")
GROWING = {"iris, more hidden units": "seiffert_width", "parity, more bits": "seiffert_parity"}
PRESETS = (
    "seiffert_xor",
    "seiffert_simple",
    "seiffert_pace",
    "seiffert_hard",
    *GROWING.values(),
    "seiffert_step",
)


class SeiffertRuns:
    """The runs of the presets, sorted as the claims and the figures need them."""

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
            key: min(run.metrics["train_seconds"] / steps_of(run) for run in sample.runs)
            for key, sample in by_problem("seiffert_pace", SIMPLE).items()
        }
        self.steps = {p: evidence.sample("seiffert_step", f"problem={p}") for p in ("xor", "iris")}
        self.lengths = {
            name: {_genes(evidence, sample): _steps_needed(sample) for sample in samples}
            for name, preset in GROWING.items()
            for samples in [evidence.samples(preset)]
        }

    def expected_seconds(self, problem: str, trainer: str) -> float:
        """The expected time to a solution, which counts the steps of failed runs too."""
        runs = self.samples[problem, trainer].runs
        steps = expected_cost(list(map(steps_of, runs)), list(map(is_solved, runs)))
        return float(steps * self.pace[problem, trainer])


def target_of(sample: Sample) -> float:
    """The normalised training error at which a run has solved its problem."""
    return float(sample.params["stop.error"])


def is_solved(run: Run) -> bool:
    """Whether the run reached its target."""
    return run.stored.tags["stop_reason"] == "error_target"


def success_rate(sample: Sample) -> float:
    """The share of the runs that reached their target."""
    return float(np.mean(list(map(is_solved, sample.runs))))


def steps_of(run: Run) -> float:
    """Iterations, or generations with the first population among them."""
    return run.metrics.get("iterations", len(run.series("generation")))


def _steps_needed(sample: Sample) -> np.ndarray:
    return np.array([steps_of(run) if is_solved(run) else np.inf for run in sample.runs])


def steps_among_solved(sample: Sample, shares: list[float]) -> np.ndarray:
    """Quantiles of the steps to a solution; NaN if there was none."""
    return np.quantile([steps_of(run) for run in sample.runs if is_solved(run)] or [np.nan], shares)


def _genes(evidence: Evidence, sample: Sample) -> int:
    return len(model_of(evidence.store, sample.runs[0].stored).weights)
