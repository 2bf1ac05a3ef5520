"""The paper's claims, graded on our runs."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import spearmanr

from gaexp.papers.claims import Claim, graded, near, of_all
from gaexp.papers.seiffert.runs import (
    HARD,
    SIMPLE,
    TRAINERS,
    SeiffertRuns,
    is_solved,
    steps_among_solved,
    success_rate,
)
from gaexp.reports.statistics import ALPHA
from gaexp.reports.wording import number


def graded_claims(runs: SeiffertRuns) -> Iterator[Claim]:
    """Each claim of the paper, graded."""
    yield from _xor_claims(runs)
    yield from _speed_claims(runs)
    yield from _harder_claims(runs)


def _xor_claims(runs: SeiffertRuns) -> Iterator[Claim]:
    mean, best = (
        np.median([run.series(name)[0] for run in runs.xor["tanh"].runs])
        for name in ("mean_normalised_error", "best_normalised_error")
    )
    yield Claim(
        "XOR's first population has a known error",
        "average 0.5, fittest 0.4",
        f"average {mean:.2f}, fittest {best:.2f}",
        "each: within 0.1",
        of_all([abs(mean - 0.5) <= 0.1, abs(best - 0.4) <= 0.1]),
    )
    spans = {name: steps_among_solved(sample, [0.1, 0.5, 0.9]) for name, sample in runs.xor.items()}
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
        _successes(runs, SIMPLE),
        "each: solved by over half of the runs",
        of_all(success_rate(runs.samples[p, t]) > 0.5 for p in SIMPLE for t in TRAINERS),
    )


def _speed_claims(runs: SeiffertRuns) -> Iterator[Claim]:
    ga, bp = (steps_among_solved(runs.samples["xor", t], [0.5])[0] for t in TRAINERS)
    yield Claim(
        "On XOR, BP needs more iterations than the GA generations",
        "50 to 100×",
        f"{number(bp / ga)}× ({number(bp)} against {number(ga)}, in solved runs)",
        "ratio",
        near(bp / ga, 50, 100),
    )
    quicker = runs.pace["xor", "ga"] / runs.pace["xor", "bp"]
    says = "On XOR, an iteration is quicker than a generation"
    yield Claim(says, "20 to 50×", f"{number(quicker)}×", "ratio", near(quicker, 20, 50))
    seconds = {p: [runs.expected_seconds(p, t) for t in TRAINERS] for p in SIMPLE}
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


def _harder_claims(runs: SeiffertRuns) -> Iterator[Claim]:
    yield Claim(
        "On harder problems BP mostly fails, and the GA succeeds",
        "on microscope data",
        _successes(runs, HARD),
        "each stand-in: over half of the GA's runs solve it, and under half of BP's",
        of_all(
            success_rate(runs.samples[p, "ga"]) > 0.5 > success_rate(runs.samples[p, "bp"])
            for p in HARD
        ),
    )
    unsolved = [run for p in HARD for run in runs.samples[p, "ga"].runs if not is_solved(run)]
    errors = [run.series("kept_error") for run in unsolved]
    gaining = sum(each[-1] < 0.99 * each[len(each) * 3 // 4] for each in errors)
    yield Claim(
        "There, the GA keeps gaining with more generations",
        "yes",
        f"{gaining} of {len(errors)} unsolved runs gain 1% in their last quarter",
        "90% of them; partly 50%",
        graded(gaining >= 0.9 * len(errors), gaining >= 0.5 * len(errors)),
    )
    trends = {name: _trend(needed) for name, needed in runs.lengths.items()}
    yield Claim(
        "Longer chromosomes need more generations",
        "yes",
        "; ".join(f"{name}: ρ {rho:.2f} (p {p:.2g})" for name, (rho, p) in trends.items()),
        "each: Spearman's ρ is positive at 5%, with unsolved runs last",
        of_all(rho > 0 and p < ALPHA for rho, p in trends.values()),
    )
    shares = {problem: success_rate(sample) for problem, sample in runs.steps.items()}
    yield Claim(
        "The GA can train units that have no gradient",
        "proposed, not run",
        "step units solve " + ", ".join(f"{p} in {s:.0%}" for p, s in shares.items()),
        "each: solved by over half of the runs",
        of_all(share > 0.5 for share in shares.values()),
    )


def _successes(runs: SeiffertRuns, problems: tuple[str, ...]) -> str:
    shares = {p: [success_rate(runs.samples[p, trainer]) for trainer in TRAINERS] for p in problems}
    return "; ".join(f"{p} GA {ga:.0%}, BP {bp:.0%}" for p, (ga, bp) in shares.items())


def _trend(by_length: dict[int, np.ndarray]) -> tuple[float, float]:
    """Spearman's ρ between the number of genes and the steps needed, and its p-value."""
    pairs = np.array([(genes, steps) for genes, each in by_length.items() for steps in each])
    if (pairs == pairs[0]).all(axis=0).any():  # nothing varies, as when no run solves it
        return 0.0, 1.0
    rho, p = spearmanr(pairs)
    return float(rho), float(p)
