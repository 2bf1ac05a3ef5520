"""The page of `gaexp report` for one run. It leads with the model, and ends with the search.

It draws what the run stored and never runs the model, so it imports none of a user's code.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from gaexp.errors import UserError
from gaexp.model_selection.front import Front
from gaexp.networks.model import Model
from gaexp.objectives.effects import MOST_SHUFFLED, TAIL
from gaexp.reports.appearance import COLOURS
from gaexp.reports.comparisons import Run, predictions_of, problem_title
from gaexp.reports.episodes import episode_picture
from gaexp.reports.figures import one_model, style
from gaexp.reports.figures.diagram import MOST_IN_COLUMN, diagram
from gaexp.reports.figures.predictions import MOST_TARGETS, predictions, residuals
from gaexp.reports.model_formula import candidate_blocks, formula_blocks
from gaexp.reports.overfitting import why_it_stopped
from gaexp.reports.page import Block, Page, Picture, Section, Table, Verdict
from gaexp.reports.score_tables import run_table
from gaexp.reports.scores import Scores
from gaexp.reports.verdicts import model_remarks
from gaexp.reports.wording import counted, listed
from gaexp.tables.writing import csv_of
from gaexp.tracking import artifacts
from gaexp.tracking.explanation_file import Explanation, load_explanation
from gaexp.tracking.histories import history_of
from gaexp.tracking.models import open_candidates

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store


@style.styled()
def model_page(store: "Store", run: "StoredRun") -> Page:
    """The page of a finished run. A file that is damaged costs only its own section."""
    parts = _Parts(store, run, open_candidates(run.id, store.location.uri, allow_code=True))
    has_table = not parts.model.is_policy
    if has_table:
        contents = {
            "Formula": parts.formula(),
            "Errors": parts.scores(),
            "Candidates": candidate_blocks(parts.offered),
            "Predictions": parts.predictions(),
            "Inputs": parts.inputs(),
            "Network": parts.network(),
            "Data": parts.data(),
        }
    else:
        contents = {
            "Rewards": parts.scores(),
            "Episode": parts.episode(),
            "Formula": parts.formula(),
            "Candidates": candidate_blocks(parts.offered),
            "Network": parts.network(),
        }
    contents["Search"] = parts.search()
    sections = [Section(title, _until_damage(blocks)) for title, blocks in contents.items()]
    problem = run.params.get("problem.path") or problem_title(run.params)
    targets = listed([target.name for target in parts.model.targets])
    title = f"A model of {targets}, from {problem}" if has_table else f"A network for {problem}"
    summary = f"Run {run.id}: {run.variant}, seed {run.seed}."
    return Page(title, summary, [each for each in sections if each.blocks], parts.extras)


def _until_damage(blocks: Iterator[Block]) -> list[Block]:
    """The blocks, up to the first that needs a damaged file. Its message takes their place."""
    found: list[Block] = []
    try:
        found.extend(blocks)
    except UserError as error:
        found.append(str(error))
    return found


@dataclass
class _Parts:
    """The sections of a run's page. Making one may add its numbers to the `extras`."""

    store: "Store"
    run: "StoredRun"
    offered: Front

    def __post_init__(self) -> None:
        self.model: Model = self.offered.chosen.model
        self.extras: dict[str, bytes] = {}

    @cached_property
    def explanation(self) -> Explanation | None:
        """None for a run of an earlier release."""
        if not self.store.has_artifact(self.run, artifacts.EXPLANATION):
            return None
        content = self.store.artifact(self.run, artifacts.EXPLANATION)
        source = f"The explanation of run {self.run.id}"
        return load_explanation(content, source, len(self.model.inputs))

    def formula(self) -> Iterator[Block]:
        yield from formula_blocks(self.offered)
        self.extras[artifacts.FORMULA] = self.store.artifact(self.run, artifacts.FORMULA)

    def scores(self) -> Iterator[Block]:
        scores = Scores(self.run.variant, [self.run.metrics])
        yield from map(Verdict, model_remarks(scores))
        table, caption = run_table(scores), "The model, beside its baselines."
        if artifacts.fitted_validation_rows(self.run.metrics):
            caption += " Any validation error is from before the final fit, which used those rows."
        header, *rows = zip(table.header, *table.rows, strict=True)  # upright, to fit a phone
        yield Table(caption, header, rows)

    def episode(self) -> Iterator[Block]:
        if picture := episode_picture(self.store, self.run, "episode"):
            yield picture

    def predictions(self) -> Iterator[Block]:
        found = predictions_of(self.store, self.run)
        if found["classes"]:
            rows = "test" if "test" in found["splits"] else "training"
            caption = f"How many {rows} rows of each class were given each class."
            yield style.picture(predictions({"": found}), "confusion", caption)
            return
        most = artifacts.SAMPLE_ROWS
        caption = f"Predicted against measured values, on up to {most} rows of each split."
        if len(found["targets"]) > MOST_TARGETS:
            caption += f" Only the first {MOST_TARGETS} targets are drawn."
        yield style.picture(predictions({"": found}), "predictions", caption)
        caption = "The same rows' residuals. A pattern in them is something that the model misses."
        yield style.picture(residuals(found), "residuals", caption)
        self.extras["predictions.csv"] = csv_of(
            ["split", "target", "expected", "calculated"],
            (
                (split, *cells)
                for split, pair in found["splits"].items()
                for row in zip(*pair, strict=True)
                for cells in zip(found["targets"], *row, strict=True)
            ),
        )

    def inputs(self) -> Iterator[Block]:
        model, names = self.model, [column.name for column in self.model.inputs]
        used = set(model.used_columns)
        if unused := [name for column, name in enumerate(names) if column not in used]:
            yield f"The model does not use {listed(unused, 'or', most=12)}."
        if not (explanation := self.explanation):
            yield "This run stored no importances or effects. Train it again to see them."
            return
        shares = {names[column]: share for column, share in explanation.importances.items()}
        self.extras["importances.csv"] = csv_of(["input", "importance"], shares.items())
        if len(shares) > 1 and any(shares.values()):
            caption = "How much the training error grows when one input is shuffled, as shares."
            if len(used) > MOST_SHUFFLED:
                caption += (
                    f" Of {len(used):,}, the {MOST_SHUFFLED} most heavily weighted are tried."
                )
            yield style.picture(one_model.importances(shares), "importances", caption)
        if explanation.effects:
            yield from self._effects(explanation)

    def _effects(self, explanation: Explanation) -> Iterator[Block]:
        model = self.model
        names = model.classes[-model.network.outputs :] or [each.name for each in model.targets]
        if model.classes:
            quantity = "probability" if model.softmax else "score"
            if len(names) == 1:
                quantity += f" of {names[0]}"
            drawn = names[: MOST_TARGETS * len(COLOURS)]
            shares = np.array_split(range(len(drawn)), ceil(len(drawn) / len(COLOURS)))
            figures = [(quantity, {index: names[index] for index in share}) for share in shares]
        else:
            drawn = names[:MOST_TARGETS]
            figures = [(name, {index: name}) for index, name in enumerate(drawn)]
        caption = (
            "Partial dependence: the mean prediction when one input is changed and the others are "
            f"kept, across the middle {1 - 2 * TAIL:.0%} of its values. It describes the model, "
            "not causes, and can mislead where inputs go together."
        )
        if len(drawn) < len(names):
            kind = "classes" if model.classes else "targets"
            caption += f" Only the first {len(drawn)} of the {len(names)} {kind} are drawn."
        for index, (quantity, outputs) in enumerate(figures, 1):
            figure = one_model.effects(explanation.effects, model.inputs, outputs, quantity)
            if model.classes:  # or a change in the fourth digit would fill the panel
                low, high = figure.axes[0].get_ylim()
                figure.axes[0].set_ylim(min(low, 0), max(high, 1))
            name = f"effects-{index}" if len(figures) > 1 else "effects"
            is_share = model.classes and len(figures) > 1
            which = f" These are classes {min(outputs) + 1} to {max(outputs) + 1} of {len(names)}."
            yield style.picture(figure, name, caption + which if is_share else caption)
        self.extras["effects.csv"] = csv_of(
            ["input", "value", "output", "mean"],
            (
                (column.name, column.labels[int(value)] if column.labels else value, *pair)
                for effect in explanation.effects
                for column in [model.inputs[effect.column]]
                for value, means in zip(effect.values, effect.means, strict=True)
                for pair in zip(names, means, strict=False)
            ),
        )

    def network(self) -> Iterator[Block]:
        network = self.model.network
        caption = (
            "Thicker lines are larger weights, which for a product unit are exponents. Biases and "
            "connections that lead nowhere are not drawn."
        )
        if max(network.inputs, *(layer.units for layer in network.layers)) > MOST_IN_COLUMN:
            caption += f" A column shows at most its {MOST_IN_COLUMN} most heavily weighted units."
        yield style.picture(diagram(self.model), "network", caption)

    def data(self) -> Iterator[Block]:
        if self.explanation:
            yield from self.explanation.table_notes or ["No row or column was left out."]
        else:
            yield "This run stored no notes on what was left out of the data."

    def search(self) -> Iterator[Block]:
        metrics, reason = self.run.metrics, self.run.tags["stop_reason"]
        reason = why_it_stopped(Scores(self.run.variant, [metrics]), reason, self.model.is_policy)
        yield f"It stopped after {counted(int(metrics['evaluations']), 'evaluation')}: {reason}."
        run = Run(self.run, history_of(self.store, self.run))
        yield _progress(run, self.model.is_policy)
        yield _fitness(run, self.model.is_policy)
        yield from self.explanation.training_notes if self.explanation else ()


def _progress(run: Run, is_policy: bool) -> Picture:
    kept, quantity = run.series("kept_error"), "reward" if is_policy else "training error"
    caption = f"The {quantity}, without any penalty."
    if not is_policy:
        caption += " It is the loss over all training rows, such as the sum of squared errors."
    if run.structure_end:
        caption += (
            " Left of the dotted line it is the error by which formulas are searched for, which "
            "may leave out outliers. It can rise there, as a shorter formula may be preferred."
        )
    elif not is_policy and (np.diff(kept) > 0).any():
        caption += " It can rise, as the best is judged with its penalty."
    curves = {"the best so far": -kept if is_policy else kept}
    figure = one_model.progress(run, "evaluations", curves, quantity)
    return style.picture(figure, "progress", caption)


def _fitness(run: Run, is_policy: bool) -> Picture:
    quantity = "reward" if is_policy else "fitness"
    caption = f"The {quantity} in each generation, or in each step of a gradient method."
    if run.structure_end:
        caption += (
            " Left of the dotted line, formulas compete. Right of it, the chosen model is trained "
            "with the run's own loss and penalty, so the fitness can jump at the line."
        )
    curves = {"best": run.series("best_fitness"), "average": run.series("avg_fitness")}
    figure = one_model.progress(run, "generation", curves, quantity)
    return style.picture(figure, "fitness", caption)
