"""Loading the users' own code that a `_target_` key names."""

import inspect
import pkgutil
from collections.abc import Callable
from functools import partial
from typing import Any

from gaexp.errors import UserError
from gaexp.settings import Plugin


def resolve(import_path: str) -> Any:
    """The function or class of this name."""
    return pkgutil.resolve_name(import_path)


def load(own: Plugin) -> Callable:
    """A function with its keys bound, or an instance of a class made with them."""
    path, keywords = own.import_path, own.model_extra or {}
    try:
        found: Any = resolve(path)
        inspect.signature(found).bind_partial(**keywords)
        function: Any = found(**keywords) if inspect.isclass(found) else partial(found, **keywords)
    except Exception as error:
        raise UserError(
            f"Cannot load _target_ '{path}': {error}. Its module belongs in the current folder, "
            "in the --config-dir folder, or among the installed packages."
        ) from error

    def guarded(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except UserError:
            raise
        except Exception as error:
            frame = inspect.trace()[-1]
            raise UserError(
                f"'{path}' raised {type(error).__name__}: {error} "
                f"({frame.filename}, line {frame.lineno})."
            ) from error

    return guarded
