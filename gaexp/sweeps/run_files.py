"""The artifacts and the baseline metrics that are stored with a run."""

from math import ceil

from gaexp.exports.candidates import front_of
from gaexp.exports.formula import stored_text
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.networks.scaling import learn_features
from gaexp.networks.spec import NetworkSpec
from gaexp.objectives.effects import effects, main_importances
from gaexp.objectives.metrics import baseline_errors, splits
from gaexp.problems.problem import Problem
from gaexp.tracking import artifacts
from gaexp.tracking.candidates_file import candidate_files
from gaexp.tracking.episode_file import EPISODE, dump_episode
from gaexp.tracking.explanation_file import Explanation, dump_explanation
from gaexp.training import AnyResult, Result, TaskResult

PLAIN_SCALING = NetworkSpec.model_construct(scale_inputs=True, powers="none", standard_logs=False)


def artifacts_of(result: AnyResult) -> dict[str, bytes]:
    """The files that are stored with a run, by name."""
    files = {
        artifacts.FORMULA: stored_text(result.model).encode(),
        artifacts.MODEL: model_file.dumps(result.model).encode(),
        artifacts.HISTORY: artifacts.dump_history(result.history),
    } | candidate_files(front_of(result))
    if isinstance(result, TaskResult):
        return files | ({EPISODE: dump_episode(result.episode)} if result.episode else {})
    files[artifacts.PREDICTIONS] = _predictions(result.problem, result.model)
    if result.stop_reason != "interrupted":
        files[artifacts.EXPLANATION] = dump_explanation(_explanation(result))
    return files


def baselines_of(result: Result) -> dict[str, float]:
    """Metrics such as `linear_test_rmse`, of baselines fitted to the run's training rows."""
    problem, loss = result.problem, result.loss
    features = tuple(learn_features(problem.inputs, problem.train, PLAIN_SCALING))
    return {
        f"{baseline}_{key}": value
        for baseline, errors in baseline_errors(problem, features, loss).items()
        for key, value in errors.items()
        if not key.endswith("_sse")
    }


def _explanation(result: Result) -> Explanation:
    model, problem = result.model, result.problem
    shares = main_importances(model, problem.train)
    found = effects(model, problem.train, list(shares))
    return Explanation(shares, found, list(problem.notes), list(result.notes))


def _predictions(problem: Problem, model: Model) -> bytes:
    named = splits(problem)
    samples = {
        name: rows[:: ceil(len(rows) / artifacts.SAMPLE_ROWS)] for name, rows in named.items()
    }
    judged = named.get("test", problem.train)
    return artifacts.dump_predictions(
        {name: (rows.y, model.predict(rows.x)) for name, rows in samples.items()},
        [column.name for column in problem.targets],
        problem.classes,
        artifacts.confusion_of(judged.y, model.predict(judged.x)) if problem.classes else None,
    )
