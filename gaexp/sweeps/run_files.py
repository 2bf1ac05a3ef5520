"""The artifacts and the baseline metrics that are stored with a run."""

from gaexp.exports.formula import as_text
from gaexp.networks import model_file
from gaexp.networks.scaling import learn_features
from gaexp.objectives.metrics import baseline_errors, splits
from gaexp.problems.problem import Problem
from gaexp.settings import NetworkSpec
from gaexp.tracking import artifacts
from gaexp.trainers.result import Result

SAMPLE_ROWS = 300
PLAIN_SCALING = NetworkSpec.model_construct(scale_inputs=True, powers="none", standard_logs=False)


def artifacts_of(result: Result) -> dict[str, bytes]:
    problem, model = result.problem, result.model
    samples = {
        name: rows[:: -(-len(rows) // SAMPLE_ROWS)] for name, rows in splits(problem).items()
    }
    predictions = {name: (rows.y, model.predict(rows.x)) for name, rows in samples.items()}
    targets = [column.name for column in problem.targets]
    return {
        artifacts.FORMULA: f"{as_text(model)}\n".encode(),
        artifacts.MODEL: model_file.dumps(model).encode(),
        artifacts.HISTORY: artifacts.dump_history(result.history),
        artifacts.PREDICTIONS: artifacts.dump_predictions(predictions, targets, problem.classes),
    }


def baselines_of(problem: Problem) -> dict[str, float]:
    """Fitted on the same rows as the model."""
    features = learn_features(problem.inputs, problem.train, PLAIN_SCALING)
    return {
        f"{baseline}_{key}": value
        for baseline, errors in baseline_errors(problem, tuple(features)).items()
        for key, value in errors.items()
        if key.endswith(("rmse", "accuracy"))
    }
