"""The page of `gaexp report` for one run. It leads with the model, and ends with the search.

It draws what the run stored and never runs the model, so it imports none of a user's code.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gaexp.errors import UserError
from gaexp.model_selection.front import Front
from gaexp.networks.model import Model
from gaexp.objectives.effects import MOST_SHUFFLED, TAIL
from gaexp.reports.comparisons import gather, problem_title
from gaexp.reports.episodes import episode_picture
from gaexp.reports.figures import one_model, style
from gaexp.reports.figures.diagram import MOST_IN_COLUMN, diagram
from gaexp.reports.figures.predictions import MOST_TARGETS, predictions, residuals
from gaexp.reports.model_formula import candidate_blocks, formula_blocks
from gaexp.reports.page import Block, Page, Section, Table, Verdict
from gaexp.reports.score_tables import run_table
from gaexp.reports.scores import Scores
from gaexp.reports.verdicts import has_learnt_nothing, trivial_prediction
from gaexp.reports.wording import counted, listed
from gaexp.tables.writing import csv_of
from gaexp.tracking import artifacts
from gaexp.tracking.explanation_file import Explanation, load_explanation
from gaexp.tracking.models import open_candidates
from gaexp.trainers.result import explained_stop

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store


@style.styled()
def model_page(store: "Store", run: "StoredRun") -> Page:
    """The page of a finished run. A file that is damaged costs only its own section."""
    parts = _Parts(store, run, open_candidates(run.id, store.location.uri, allow_code=True))
    of_table = not parts.model.is_policy
    if of_table:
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
    title = f"A model of {targets}, from {problem}" if of_table else f"A network for {problem}"
    summary = f"{run.variant}, seed {run.seed}. Its run is {run.id}."
    return Page(title, summary, [each for each in sections if each.blocks], parts.extras)


def _until_damage(blocks: Iterator[Block]) -> list[Block]:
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
        if has_learnt_nothing(scores):
            yield Verdict(f"This model is no better than {trivial_prediction(scores)}.")
        table, caption = run_table(scores), "The model, beside its baselines."
        if artifacts.fitted_validation_rows(self.run.metrics):
            caption += " Any validation error is from before the final fit, which used those rows."
        header, *rows = zip(table.header, *table.rows, strict=True)  # upright, to fit a phone
        yield Table(caption, header, rows)

    def episode(self) -> Iterator[Block]:
        if picture := episode_picture(self.store, self.run, "episode"):
            yield picture

    def predictions(self) -> Iterator[Block]:
        content = self.store.artifact(self.run, artifacts.PREDICTIONS)
        stored = artifacts.load_predictions(content, f"The predictions of run {self.run.id}")
        found = artifacts.as_fitted(stored, self.run.metrics)
        if found["classes"]:
            rows = "test" if "test" in found["splits"] else "training"
            caption = f"How many {rows} rows of each class were given each class."
            yield style.picture(predictions({"": found}), "confusion", caption)
            return
        caption = (
            f"Calculated against expected, on up to {artifacts.SAMPLE_ROWS} rows of each split."
        )
        caption += f" Only the first {MOST_TARGETS} targets." * (
            len(found["targets"]) > MOST_TARGETS
        )
        yield style.picture(predictions({"": found}), "predictions", caption)
        caption = "The same rows' residuals. A curve in them is something that the model misses."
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
            caption = "Each input's share of the error that shuffling it among training rows adds."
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
            quantity += f" of {names[0]}" * (len(names) == 1)
            figures = {quantity: dict(enumerate(names[: len(style.COLOURS)]))}
        else:
            figures = {name: {index: name} for index, name in enumerate(names[:MOST_TARGETS])}
        caption = (
            "Partial dependence: the mean prediction when one input is changed and the others are "
            f"kept, across the middle {1 - 2 * TAIL:.0%} of its values. It describes the model, "
            "not causes, and can mislead where inputs go together."
        )
        for index, (quantity, outputs) in enumerate(figures.items(), 1):
            figure = one_model.effects(explanation.effects, model.inputs, outputs, quantity)
            if model.classes:  # or a change in the fourth digit would fill the panel
                low, high = figure.axes[0].get_ylim()
                figure.axes[0].set_ylim(min(low, 0), max(high, 1))
            yield style.picture(figure, "effects" + f"-{index}" * (len(figures) > 1), caption)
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
            yield from self.explanation.table_notes or ["Nothing had to be left out."]
        else:
            yield "This run stored no notes on what was left out of the data."

    def search(self) -> Iterator[Block]:
        metrics, reason = self.run.metrics, self.run.tags["stop_reason"]
        reason = explained_stop(reason, self.model.is_policy)
        yield f"It stopped after {counted(int(metrics['evaluations']), 'evaluation')}: {reason}."
        ((comparison,), _) = gather(self.store, [self.run])
        series = comparison.runs[0].series
        if self.model.is_policy:
            quantity, kept, of_generation = "reward", -series("kept_error"), "reward"
        else:
            quantity, kept, of_generation = "training error", series("kept_error"), "fitness"
        curves = {"the best so far": kept}
        figure = one_model.progress(series("evaluations"), "evaluations", curves, quantity)
        caption = f"The {quantity}, without any penalty."
        if not self.model.is_policy:
            caption += " It is the loss over all training rows, such as the sum of squared misses."
        if not self.model.is_policy and (np.diff(kept) > 0).any():
            caption += (
                " It can rise, as the best is judged with its penalty, and a search for a formula "
                "also counts the formula's length."
            )
        yield style.picture(figure, "progress", caption)
        curves = {"best": series("best_fitness"), "average": series("avg_fitness")}
        figure = one_model.progress(series("generation"), "generation", curves, of_generation)
        caption = f"The {of_generation} in each generation, or step of a gradient method."
        yield style.picture(figure, "fitness", caption)
        yield from self.explanation.training_notes if self.explanation else ()
