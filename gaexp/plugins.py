"""Loading the users' code that a `_target_` key names, and knowing which version of it runs."""

import ast
import hashlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from importlib.abc import SourceLoader
from importlib.machinery import PathFinder
from importlib.util import resolve_name, spec_from_loader
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from gaexp.errors import UserError
from gaexp.settings import Plugin

# By module, the source that it was run from.
_running_sources = WeakKeyDictionary[ModuleType, bytes]()


@contextmanager
def importing_from(config_dir: Path | None) -> Iterator[None]:
    """While entered, plug-ins are also found in this folder and in the current one."""
    folders = dict.fromkeys(str(each.resolve()) for each in (config_dir, Path.cwd()) if each)
    added = [folder for folder in folders if folder not in sys.path]
    sys.path.extend(added)  # at the end, so that a user's file never hides an installed module
    try:
        yield
    finally:
        for folder in added:
            with suppress(ValueError):
                sys.path.remove(folder)


def resolve(import_path: str) -> Any:
    """The function or class of this name."""
    with _loading(import_path):
        return pkgutil.resolve_name(import_path)


def code_of(plugin: Plugin) -> Any:
    """The plug-in's function or class."""
    return resolve(plugin.import_path) if plugin.code is None else plugin.code


def load(plugin: Plugin) -> Callable:
    """The plug-in's function with its keys bound, or an instance of its class made with them."""
    code, keys = code_of(plugin), plugin.model_extra or {}
    with _loading(plugin.import_path):
        inspect.signature(code).bind_partial(**keys)
        # An object may keep a state, so each run gets a copy. A function is its own copy.
        function: Any = code(**keys) if inspect.isclass(code) else partial(deepcopy(code), **keys)
    return guarded(function, plugin)


def guarded(function: Callable, plugin: Plugin) -> Callable:
    """The function, with whatever it raises turned into a message that names the line."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except UserError:
            raise
        except (Exception, SystemExit) as error:  # sys.exit would silently end a worker thread
            frames = inspect.trace(0)
            theirs = [each for each in frames[1:] if not _is_installed(Path(each.filename))]
            line = (theirs or frames)[-1]
            where = f" ({line.filename}, line {line.lineno})" if frames[1:] else ""
            raise UserError(
                f"'{plugin.import_path}' raised {type(error).__name__}: {error}{where}."
            ) from error

    call.__wrapped__ = function  # type: ignore[attr-defined]  # so that its signature can be read
    return call


def refresh(plugin: Plugin) -> list[str]:
    """Reload the plug-in if its files have been edited, and give digests of the code that will run.

    Its files are its module, and the user's other modules that this imports.
    """
    code = resolve(plugin.import_path)
    module = inspect.getmodule(code)
    if module is None or not getattr(module, "__file__", None):
        import cloudpickle  # a notebook's function has no file, and this serialises it whole

        with _loading(plugin.import_path):
            return [hashlib.sha256(cloudpickle.dumps(code)).hexdigest()]
    digests, edited = [], False
    with _loading(plugin.import_path):
        for name, path in _with_imports(module.__name__, Path(str(module.__file__)), {}).items():
            source = path.read_bytes()
            if imported := sys.modules.get(name):
                if name != "__main__" and not _is_installed(path):
                    edited = edited or _is_stale(imported, path, source)
                    if edited:  # later modules may hold its old functions, so they run again too
                        _run_again(imported, source, path)
                        _running_sources[imported] = source
                source = _running_sources.setdefault(imported, source)
            digests.append(hashlib.sha256(source).hexdigest())
    return digests


def sources_behind(import_paths: Iterable[str]) -> tuple[dict[str, tuple[Path, bytes]], set[str]]:
    """All that importing these would load, without importing anything.

    It gives the file and the source of each of the user's modules, by name, and the names of the
    installed packages that they import.
    """
    sources, packages = dict[str, tuple[Path, bytes]](), set[str]()
    pending = [each.replace(":", ".") for each in import_paths]
    while pending:
        for name in accumulate(pending.pop().split("."), "{}.{}".format):
            # A script may hold anything, and would run whole if it were imported.
            if name in sources or name == "__main__" or name in sys.stdlib_module_names:
                continue
            module = sys.modules.get(name)
            path = Path(file) if (file := getattr(module, "__file__", None)) else file_of(name)
            if path and (_is_installed(path) or path.suffix != ".py"):
                packages.add(name.partition(".")[0])
            elif path:
                with suppress(OSError, SyntaxError, ImportError):  # it is being edited
                    source = _running_sources.get(module) if module else None
                    sources[name] = path, path.read_bytes() if source is None else source
                    pending += _imported_names(name, path)
    return sources, packages - sys.stdlib_module_names


class SourceImporter(SourceLoader):
    """On `sys.meta_path`, it imports these modules as they were, even if their files are edited."""

    def __init__(self, sources: dict[str, tuple[Path, bytes]]) -> None:
        self.paths = {name: str(path) for name, (path, _) in sources.items()}
        self.sources = {str(path): source for path, source in sources.values()}

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Any:
        """How to import the module, or None if it is not one of these."""
        return spec_from_loader(fullname, self) if fullname in self.paths else None

    def get_filename(self, fullname: str) -> str:
        """The module's file."""
        return self.paths[fullname]

    def get_data(self, path: str) -> bytes:
        """The source that the file had, or the content of any other file."""
        return self.sources[path] if path in self.sources else Path(path).read_bytes()


@contextmanager
def _loading(import_path: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        lost = isinstance(error, ImportError | AttributeError)
        cure = (
            "Its module belongs in the current folder, in the --config-dir folder, or among the "
            "installed packages."
            if lost
            else "Correct the code, or the keys in its config file."
        )
        raise UserError(f"Cannot load _target_ '{import_path}': {error}. {cure}") from error


def _is_installed(path: Path) -> bool:
    """Whether a file belongs to Python, to a library or to gaexp, rather than to the user."""
    homes = Path(inspect.__file__).parent, Path(__file__).parent
    return any(map(path.is_relative_to, homes)) or bool(
        {"site-packages", "dist-packages"} & set(path.parts)
    )


def _is_stale(module: ModuleType, path: Path, source: bytes) -> bool:
    """Whether the module's file may have been edited since it was imported."""
    if module in _running_sources:
        return _running_sources[module] != source
    import psutil

    # The user may have imported it themselves, at any time since the process began.
    return path.stat().st_mtime > psutil.Process().create_time() - 1  # that time is rounded


def _run_again(module: ModuleType, source: bytes, path: Path) -> None:
    # importlib.reload could take cached bytecode, which misses an edit within the same second.
    exec(compile(source, path, "exec"), vars(module))


def _with_imports(name: str, path: Path, seen: dict[str, Path]) -> dict[str, Path]:
    """The files of the user's modules that this one imports, at any depth, and then its own."""
    seen[name], found = path, dict[str, Path]()
    for imported in () if _is_installed(path) else _imported_names(name, path):
        file = file_of(imported)
        if imported not in seen and file and file.suffix == ".py" and not _is_installed(file):
            found |= _with_imports(imported, file, seen)
    return found | {name: path}


def _imported_names(name: str, path: Path) -> Iterator[str]:
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{each.name}" for each in node.names))


def file_of(name: str) -> Path | None:
    """Where a module is, found without importing anything."""
    spec, folders = None, None
    for part in name.split("."):
        spec = PathFinder.find_spec(part, folders)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin else None
