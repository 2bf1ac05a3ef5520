"""The parts of a model's page that show formulas: its own, and those of its candidates."""

from collections.abc import Iterator
from math import isnan

from gaexp.exports.candidates import best_short
from gaexp.exports.formula import MOST_WEIGHTS_SHOWN, as_latex, as_text, short_text
from gaexp.exports.mathml import as_mathml, form_as_mathml
from gaexp.model_selection.front import BEFORE_SCORE, Front, judged_by
from gaexp.networks.model import Model
from gaexp.reports.figures import one_model, style
from gaexp.reports.page import Block, Formula, Picture, Table
from gaexp.reports.typesetting import for_pdflatex
from gaexp.reports.wording import counted, metric_name, number

FOLDED_FROM = 700  # characters
NO_STANDARD_ERROR = {"at_bound": "at its bound", "inseparable": "not determined", None: "unknown"}


def formula_blocks(offered: Front) -> Iterator[Block]:
    """The chosen model's formula and numbers. If it is long, the best short one follows."""
    model = offered.chosen.model
    if (weights := model.network.weight_count) > MOST_WEIGHTS_SHOWN:
        yield f"With {weights:,} weights the formula is too long to show. Use gaexp formula."
    else:
        yield _formula(model, "The formula", "formula")
    if model.form and model.form.names:
        yield Formula("The same, with names for the fitted numbers.", form_as_mathml(model))
        yield _numbers_table(model)
    if not short_text(model) and (pick := best_short(offered)):
        short = offered.candidates[pick - 1]
        metric, scores = judged_by(offered.candidates)
        title = f"The best short formula, candidate {pick}"
        if isnan(scores[pick - 1]):
            title += f" ({short.description})"
        else:
            title += f", with a {metric_name(metric)} of {number(scores[pick - 1], 4)}"
        yield _formula(short.model, title, f"formula-{pick}")


def candidate_blocks(offered: Front) -> Iterator[Block]:
    """The front as a figure and as a table, unless the model is alone."""
    if len(offered.candidates) == 1:
        return
    numbered = list(enumerate(offered.candidates, 1))
    header = ["pick", "model", "size"]
    rows = [[str(pick), each.description, f"{each.size:,.0f}"] for pick, each in numbered]
    metric, scores = judged_by(offered.candidates)
    if not all(map(isnan, scores)):
        yield _front_picture(offered, metric, scores)
        header.append(metric_name(metric))
        for row, score in zip(rows, scores, strict=True):
            row[1] = row[1].partition(BEFORE_SCORE)[0]  # the new column takes this score's place
            row.append(number(score, 4))
    chosen = [(offered.chosen_number - 1, column) for column in range(len(header))]
    caption = "The chosen one is in bold. To predict with another or export it, add --pick N."
    yield Table(caption, header, rows, text_columns=2, best=chosen)
    lines = [
        [f'<mtext>({pick})</mtext><mspace width="0.5em"></mspace>', *line]
        for pick, each in numbered
        if short_text(each.model)
        for line in as_mathml(each.model)
    ]
    if lines:
        yield Formula("The formulas of the short candidates.", lines, folded=len(lines) > 4)


def _front_picture(offered: Front, metric: str, scores: list[float]) -> Picture:
    name, chosen = metric_name(metric), offered.chosen_number
    caption = f"Each candidate's {name} against its size, which is its count of fitted numbers."
    if offered.chosen.model.classes and metric.endswith("rmse"):
        caption += " The RMSE is that of the class scores."
    if isnan(scores[chosen - 1]):
        caption += " The chosen model was not validated."
    sizes = [each.size for each in offered.candidates]
    return style.picture(one_model.front(sizes, scores, chosen, name), "front", caption)


def _formula(model: Model, title: str, name: str) -> Formula:
    text = as_text(model)
    latex = for_pdflatex(as_latex(model))
    files = {f"{name}.txt": f"{text}\n".encode(), f"{name}.tex": f"{latex}\n".encode()}
    is_long = len(text) > FOLDED_FROM
    size = f", which has {counted(model.network.weight_count, 'weight')}" if is_long else ""
    caption = f"{title}{size}. The downloads have more digits."
    return Formula(caption, as_mathml(model), is_long, files)


def _numbers_table(model: Model) -> Table:
    errors = model.uncertainty.standard_errors if model.uncertainty else [None] * len(model.numbers)
    rows = [
        [
            name,
            f"{value:.7g}",
            number(error, 2) if isinstance(error, float) else NO_STANDARD_ERROR[error],
        ]
        for (name, value), error in zip(model.numbers.items(), errors, strict=True)
    ]
    caption = "The fitted numbers. Their standard errors hold only if the formula's form is right."
    return Table(caption, ["number", "value", "standard error"], rows, folded=len(rows) > 20)
