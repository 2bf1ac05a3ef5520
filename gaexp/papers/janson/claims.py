"""The paper's claims, graded on our runs."""

from collections.abc import Iterator

import numpy as np

from gaexp.papers.claims import Claim, graded, lower, near, of_all
from gaexp.papers.janson.runs import CORRECT, RMSE, SETTINGS, JansonRuns
from gaexp.reports.comparisons import Run, Sample
from gaexp.reports.statistics import difference
from gaexp.reports.wording import number


def graded_claims(runs: JansonRuns) -> Iterator[Claim]:
    """Each claim of the paper, graded."""
    yield from _trap_claims(runs)
    yield from _parameter_claims(runs)
    yield from _gradient_claims(runs)


def _trap_claims(runs: JansonRuns) -> Iterator[Claim]:
    flat = {name: [_is_flat(runs, run) for run in s.runs] for name, s in runs.plain.items()}
    share, typical = np.mean(flat["raw"]), runs.plain["raw"].median_run(RMSE)
    low, high = np.quantile(runs.outputs(typical)[1], [0.25, 0.75])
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
    errors = {n: (runs.penalised[n].values(RMSE), runs.plain[n].values(RMSE)) for n in SETTINGS}
    yield Claim(
        "The penalty leads it to a correct answer",
        f"best RMSE {CORRECT:.3f} µm (Table 3)",
        "; ".join(
            f"{name}: best {number(a.min())}, median {number(np.median(a))} against "
            f"{number(np.median(b))} without"
            for name, (a, b) in errors.items()
        ),
        "each setting: the best run matches theirs, and the penalty wins the test",
        of_all(a.min() <= CORRECT and difference(a, b).favours_first for a, b in errors.values()),
    )
    fits = {
        name: (np.median([_rmse_at(run, 0) for run in sample.runs]), sample.median(RMSE))
        for name, sample in runs.seeded.items()
    }
    yield Claim(
        "Seeded with a curve fit, it improves the fit to a correct answer",
        "yes",
        "; ".join(f"{n}: RMSE from {number(a)} to {number(b)}" for n, (a, b) in fits.items()),
        "each setting: it gains 10% on the seed, and matches Table 3",
        of_all(last <= min(CORRECT, 0.9 * first) for first, last in fits.values()),
    )
    error, total = runs.lines["raw"].heights.values()
    (local,), (best,) = runs.lines["raw"].marks.values()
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


def _parameter_claims(runs: JansonRuns) -> Iterator[Claim]:
    large, small = runs.grid[100, 0.001], runs.grid[30, 0.001]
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
    rmse = {key: sample.values(RMSE) for key, sample in runs.grid.items()}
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


def _gradient_claims(runs: JansonRuns) -> Iterator[Claim]:
    ga = runs.grid[100, 0.001]
    best = ga.values("train_sse").min()
    ratios = {name: s.values("train_sse").min() / best for name, s in runs.descents.items()}
    yield Claim(
        "Backpropagation's best SSE is worse than the GA's",
        "5 to 20×",
        f"{number(ratios['range'])}× from the GA's range, {number(ratios['small'])}× from "
        "small weights",
        "ratio, for the better start",
        near(min(ratios.values()), 5, 20),
    )
    levels = {name: _resting_levels(sample) for name, sample in runs.descents.items()}
    yield Claim(
        "Backpropagation is trapped in many local minima",
        "at least 12, in 50 runs",
        f"it stalls short of a correct answer at {levels['range']} levels of error from the "
        f"GA's range, {levels['small']} from small weights",
        "each start: 12 levels that are 5% apart",
        of_all(count >= 12 for count in levels.values()),
    )
    held_out = {key: sample.values("test_rmse") for key, sample in runs.methods.items()}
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


def _is_flat(runs: JansonRuns, run: Run) -> bool:
    expected, calculated = runs.outputs(run)
    return bool(calculated.std() < expected.std() / 4)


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
    """The generation in which each run had lost half of its first diversity."""
    halved = [run.series("diversity") < run.series("diversity")[0] / 2 for run in sample.runs]
    return np.array([each.argmax() if each.any() else np.inf for each in halved])


def _resting_levels(sample: Sample) -> int:
    """At how many errors, 5% apart and worse than the paper's best, the descents stalled."""
    stalled = [run for run in sample.runs if run.stored.tags["stop_reason"] == "converged"]
    count, level = 0, CORRECT
    for error in sorted(run.metrics.get(RMSE, np.inf) for run in stalled):
        if error > 1.05 * level:
            count, level = count + 1, error
    return count
