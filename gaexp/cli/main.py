"""The entry point: picks the command, and turns failures into one message and an exit code."""

import gc
import logging
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

from gaexp.errors import UserError, redacted, suggest
from gaexp.sweeps.interrupts import RESUME_HINT, stop_signals

COMMANDS = {
    "predict": "apply a run or an exported model to a table",
    "formula": "print a model as text, LaTeX, SymPy, C or a spreadsheet formula",
    "export": "save a model as JSON, Python, SymPy, C, ONNX or an MLflow model",
    "report": "compare a sweep's variants in one HTML file",
    "runs": "list the sweeps, or the runs of one",
    "rerun": "repeat a stored run, and say whether the result is the same",
    "landscape": "draw the error between two runs, or around one",
    "reproduce": "rerun both papers, and judge their claims",
    "ui": "open a sweep or a run in the MLflow UI",
}


def main() -> NoReturn:
    """Run the command that `sys.argv` names, and exit."""
    arguments = sys.argv[1:]
    _set_up_process(is_training=not (arguments and arguments[0] in COMMANDS))
    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
    except UserError as error:
        leave(2, f"Error: {error}")
    except KeyboardInterrupt as interrupt:
        leave(getattr(interrupt, "exit_code", 130), str(interrupt))
    except BrokenPipeError:
        os._exit(141)
    except OSError as error:
        leave(2, f"Error: {error}. Check the path, its permissions and the free space.")
    except MemoryError:
        leave(2, "Error: out of memory. Use fewer rows, or a smaller population or network.")
    gc.freeze()  # this saves a tenth of a second of collecting at the exit
    sys.exit(code)


def _set_up_process(is_training: bool) -> None:
    """Make the settings that last as long as the process. Calls from Python do without them."""
    # Until a run is open there is no work to save, so a signal can end the process at once.
    farewell = f"Interrupted. {RESUME_HINT}" if is_training else "Interrupted."
    for number in stop_signals():
        signal.signal(number, lambda number, _: leave(128 + number, farewell))
    # MLflow makes objects by the million, and at the usual pace collecting takes a third longer.
    gc.set_threshold(100_000, 20, 100)
    # Logging is pure Python, and would make a worker wait 5 ms each time it leaves a kernel.
    sys.setswitchinterval(2e-4)
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")  # gaexp explains failures itself
    notices = logging.getLogger("gaexp")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    notices.propagate = False  # Hydra's launchers add a handler of their own to the root


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first in COMMANDS:
        return import_module(f"gaexp.cli.{first}").run(arguments[1:])
    if first.isalpha():
        raise UserError(f"There is no command '{first}'. {suggest(first, COMMANDS)}")
    return import_module("gaexp.cli.train").run(arguments)


def leave(code: int, message: str = "") -> NoReturn:
    """Exit at once, without waiting for a worker's long generation."""
    try:
        sys.stdout.flush()
        if message:
            show_cursor = "\x1b[?25h" if code and sys.stderr.isatty() else ""  # a bar hides it
            os.write(2, f"{show_cursor}{redacted(message)}\n".encode(errors="replace"))
    finally:
        os._exit(code)
