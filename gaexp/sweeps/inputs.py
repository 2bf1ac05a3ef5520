"""Keeping a run's plug-ins and starting weights, and bringing the plug-ins back to repeat it."""

import hashlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

from gaexp import plugins
from gaexp.config.stored import code_in
from gaexp.config.variant import Variant
from gaexp.errors import redacted
from gaexp.tracking.inputs_file import Inputs, Module


def inputs_of(variant: Variant) -> Inputs:
    """What must be stored beside the variant's config, for its runs to be repeated."""
    sources, packages = plugins.sources_behind(code_in(variant.tree))
    start = variant.setup().start if variant.tree["init"]["run"] else None
    return Inputs(
        modules={name: _module(path, source) for name, (path, source) in sources.items()},
        versions={name: version for name in sorted(packages) if (version := _version(name))},
        start=None if start is None else start.tolist(),
    )


def edited_modules(inputs: Inputs) -> dict[str, bool]:
    """The stored modules that differ from the user's files, and whether each file still exists."""
    present = {name: _present_source(name) for name in inputs.modules}
    return {
        name: source is not None
        for name, source in present.items()
        if source is None or _digest(source) != inputs.modules[name].digest
    }


def file_name(name: str, module: Module) -> str:
    """A module's file, from the folder that it is imported from."""
    return name.replace(".", "/") + ("/__init__.py" if module.is_package else ".py")


@contextmanager
def importing_stored(inputs: Inputs) -> Iterator[None]:
    """While entered, the stored modules hide the user's files of the same names."""
    with tempfile.TemporaryDirectory() as folder:
        for name, module in inputs.modules.items():
            source = _present_source(name) if module.source is None else module.source.encode()
            if source is not None:
                path = Path(folder, file_name(name, module))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(source)
        sys.path.insert(0, folder)
        try:
            yield
        finally:
            sys.path.remove(folder)


def _module(path: Path, source: bytes) -> Module:
    text = source.decode(errors="replace")
    is_storable = text.encode() == source and redacted(text) == text
    return Module(
        is_package=path.stem == "__init__",
        digest=_digest(source),
        source=text if is_storable else None,
    )


def _present_source(name: str) -> bytes | None:
    path = plugins.file_of(name)
    return path.read_bytes() if path else None


def _digest(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()


def _version(package: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    version = getattr(sys.modules.get(package), "__version__", None)  # as sklearn's name differs
    return None if version is None else str(version)
