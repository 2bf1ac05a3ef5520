"""An MLflow model made from code, so that it holds no pickle and is served without gaexp."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from gaexp.problems.problem import Column

WRAPPER = """

import mlflow
import pandas as pd


class Served(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input: pd.DataFrame, params=None):
        table = pd.DataFrame(predict(model_input), columns=PREDICTIONS, index=model_input.index)
        return table.astype(object).where(table.notna(), None)  # JSON has no NaN


mlflow.models.set_model(Served())
"""
REQUIREMENTS = [f"mlflow=={mlflow.__version__}", "numpy>=2", "pandas>=2"]


def mlflow_files(
    module: str, inputs: Sequence[Column], outputs: Sequence[Column]
) -> dict[str, bytes]:
    """The files, by relative path, of a model that serves the `predict` of this module's source."""
    names = [column.name for column in outputs]
    # MLflow advises an example row, for which the signature stands in.
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        script, folder = Path(scratch, "served.py"), Path(scratch, "model")
        script.write_text(f"{module}\n\nPREDICTIONS = {names!r}{WRAPPER}", encoding="utf-8")
        mlflow.pyfunc.save_model(
            folder,
            python_model=str(script),
            signature=_signature(inputs, outputs),
            pip_requirements=REQUIREMENTS,
        )
        files = (path for path in sorted(folder.rglob("*")) if path.is_file())
        return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def _signature(inputs: Sequence[Column], outputs: Sequence[Column]) -> ModelSignature:
    # MLflow refuses integers for a "double" or a "string", so the module converts the cells.
    return ModelSignature(
        Schema([ColSpec(AnyType(), each.name) for each in inputs]),
        Schema([ColSpec("string" if each.labels else "double", each.name) for each in outputs]),
    )
