"""Which files each format consists of, and writing them without harm to the user's own."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from gaexp.cli.outputs import check_writable
from gaexp.exports.c_file import as_c
from gaexp.exports.domain import needed_columns, require_no_own_code
from gaexp.exports.names import prediction_names
from gaexp.exports.python_file import as_python
from gaexp.exports.sympy_file import as_sympy
from gaexp.files import write_atomically
from gaexp.model_selection.front import Front
from gaexp.networks import model_file
from gaexp.networks.model import Model
from gaexp.tables.description import Column
from gaexp.tracking.artifacts import MODEL

# Each format's name inside the folder that holds them all.
FORMATS = {
    "json": MODEL,
    "python": "model.py",
    "sympy": "model_sympy.py",
    "c": "model.c",
    "onnx": "model.onnx",
    "mlflow": "mlflow-model",
}
AS_TEXT = {"json": model_file.dumps, "python": as_python, "sympy": as_sympy, "c": as_c}
FOLDER = "model"


def export(
    model: Model,
    kind: str | None,
    path: Path | None,
    force: bool = False,
    offered: Front | None = None,
) -> list[Path]:
    """Write one format, or with no `kind` a folder of all. Returns where each went.

    Such a folder also keeps the `offered` candidates, of which the model is the chosen one.
    """
    places = _places(kind or format_of(path), path)
    if places.keys() != {"json"}:
        require_no_own_code(model, "this export", "Use --format json.")
    text = cache(lambda kind: AS_TEXT[kind](model))  # the MLflow model holds two of them again
    files = {
        place / name: content
        for each, place in places.items()
        for name, content in _files(model, each, text).items()
    }
    beside: dict[Path, bytes] = {}
    if offered and len(places) > 1:
        from gaexp.tracking.candidates_file import candidate_files  # it is slow to import

        kept = candidate_files(offered).items()
        beside = {places["json"].with_name(name): content for name, content in kept}
    files |= beside
    check_writable(files, force)
    for file, content in files.items():
        write_atomically(file, content)
    return [*places.values(), *beside]


def format_of(path: Path | None) -> str | None:
    """The format that a file's suffix names, if any."""
    if path and path.suffix and not path.is_dir():
        return next((kind for kind, name in FORMATS.items() if name.endswith(path.suffix)), None)
    return None


def _places(kind: str | None, path: Path | None) -> dict[str, Path]:
    if not kind:
        return {each: (path or Path(FOLDER)) / name for each, name in FORMATS.items()}
    if path and (kind == "mlflow" or not path.is_dir()):
        return {kind: path}
    return {kind: (path or Path()) / FORMATS[kind]}


def _files(model: Model, kind: str, text: Callable[[str], str]) -> dict[str, bytes]:
    """One format's files by their paths within it. A format of one file has the empty path."""
    if kind in AS_TEXT:
        return {"": text(kind).encode()}
    if kind == "onnx":
        from gaexp.exports.onnx_file import as_onnx

        return {"": as_onnx(model)}
    from gaexp.tracking.mlflow_model import mlflow_files

    inputs = [model.inputs[column] for column in needed_columns(model)]
    outputs = [Column(name, model.classes) for name in prediction_names(model)]
    served = mlflow_files(text("python"), inputs, outputs)
    return served | {MODEL: text("json").encode()}
