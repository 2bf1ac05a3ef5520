"""The paper's tables and figures, redrawn from our runs."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from gaexp.papers.evidence import remedies
from gaexp.papers.janson.runs import RMSE, SETTINGS, TABLE_1, TABLE_2, TABLE_3, WIDTHS, JansonRuns
from gaexp.reports.comparisons import Sample
from gaexp.reports.figures import curves, finals, style
from gaexp.reports.figures.surfaces import surfaces
from gaexp.reports.page import Block, Picture, Table


def exhibit_blocks(runs: JansonRuns) -> Iterator[Block]:
    """The blocks of the paper's section of the page."""
    yield (
        "The data, the network, the weights' ranges and the penalty are reconstructed. "
        + " ".join(f"The {name} setting {_settings_in_words(s)}." for name, s in runs.plain.items())
    )
    yield _tables(runs)
    yield from _trap_figures(runs)
    grid = {f"population {n}, mutation {100 * rate:g}%": s for (n, rate), s in runs.grid.items()}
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
    yield _histogram(runs)
    yield _overview(runs)


def _trap_figures(runs: JansonRuns) -> Iterator[Picture]:
    def beside_plain(kind: str, others: dict[str, Sample], series: str) -> Figure:
        samples = {
            f"{name} inputs, {label}": each[name]
            for name in SETTINGS
            for label, each in (("the plain GA", runs.plain), (kind, others))
        }
        return curves.in_pairs(samples, series, one_scale=False)

    figure = beside_plain("with the penalty", runs.penalised, "best_fitness")
    caption = "Figures 3 and 4. Each seed, with the median in black."
    yield style.picture(figure, "janson-3-4", f"{caption} Fitness includes the penalty.")
    figure = beside_plain("seeded", runs.seeded, "best_error")
    caption = "A random first population, and one seeded with a curve fit. Neither has a penalty."
    yield style.picture(figure, "janson-seeded", caption)
    for name, line in runs.lines.items():
        caption = (
            f"Figures 5 and 6, on {name} inputs. The line from the median run without the "
            "penalty to the best run with it, which the paper calls the global minimum."
        )
        yield style.picture(surfaces(line), f"janson-5-6-{name}", caption)


def _tables(runs: JansonRuns) -> Table:
    conductances = runs.minima["raw"]["local minimum"].objective.rows.x[:, 2]
    flat = runs.outputs(runs.plain["raw"].median_run(RMSE))[1]
    raw, scaled = (runs.outputs(s.best_first(RMSE)[0])[1] for s in runs.penalised.values())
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


def _histogram(runs: JansonRuns) -> Picture:
    samples = {
        "backpropagation from the GA's range": runs.descents["range"],
        "backpropagation from small weights": runs.descents["small"],
        "the GA with the penalty": runs.grid[100, 0.001],
    }
    caption = f"Figure 11. Each backpropagation run has {remedies(runs.descents['small'])}."
    return style.picture(finals.histograms(samples, "train_sse"), "janson-11", caption)


def _overview(runs: JansonRuns) -> Picture:
    samples = {
        "GA": runs.plain["scaled"],
        "GA with the penalty": runs.grid[100, 0.001],
        "gradient descent": runs.methods["bp", "gd"],
        "GA, then descent": runs.methods["hybrid", "gd"],
        "Levenberg-Marquardt": runs.methods["bp", "lm"],
        "GA, then L-M": runs.methods["hybrid", "lm"],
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
        f"gradient methods on their own have {remedies(runs.methods['bp', 'gd'])}."
    )
    return style.picture(figure, "overview", caption)


def _settings_in_words(sample: Sample) -> str:
    params = sample.params
    scaled = params["network.scale_inputs"] == "True"
    inputs = "divides inputs by their geometric means" if scaled else "has unscaled inputs"
    exponents, others = (float(params[f"network.{kind}_range"]) for kind in ("exponent", "weight"))
    return f"{inputs}, with exponents within ±{exponents:g} and other weights within ±{others:g}"
