"""Running Python code on several cores, which threads cannot do."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from gaexp import plugins
from gaexp.errors import UserError

# Each process has one core, so the libraries in it must not start a thread for every core.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Processes:
    """Processes that each hold a function made by `make`. Any thread may call the function.

    A call takes an idle process, or starts another. They end when this object or its process does.
    """

    def __init__(self, make: Callable[[], Callable], import_paths: Iterable[str]) -> None:
        """The modules of `import_paths` run there as they do here, whatever is edited meanwhile."""
        self._importer = plugins.SourceImporter(plugins.sources_behind(import_paths)[0])
        try:
            self._make = cloudpickle.dumps(make)
        except Exception as error:
            raise UserError(
                f"Your function cannot be sent to other processes: {error}. Set workers=1."
            ) from None
        self._idle: SimpleQueue = SimpleQueue()
        self._started: list[Any] = []

    def __call__(self, *arguments: Any) -> Any:
        """The function's value. A UserError that it raises is raised here."""
        try:
            connection = self._idle.get_nowait()
        except Empty:
            connection = self._start()
        try:
            connection.send(arguments)
            answer = connection.recv()
        except (EOFError, OSError):
            raise UserError(
                "The process that computes the rewards has crashed or was killed. With workers=1 "
                "your code runs in gaexp's own process, where you can debug it."
            ) from None
        except KeyboardInterrupt:  # other threads may be waiting for a function that hangs
            for process in self._started:
                process.terminate()
            raise
        self._idle.put(connection)
        if isinstance(answer, UserError):
            raise answer
        return answer

    def _start(self) -> Any:
        from loky.backend import get_context  # unlike spawning, it does not run a script again

        context = get_context("loky")
        ours, theirs = context.Pipe()
        arguments = theirs, self._importer, self._make, os.getpid()
        process = context.Process(target=_serve, args=arguments, daemon=True, env=ONE_THREAD)
        process.start()
        self._started.append(process)
        theirs.close()
        return ours


def _serve(connection: Any, importer: Any, make: bytes, parent: int) -> None:
    sys.meta_path.insert(0, importer)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent saves the run, and then ends
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    function = None
    with suppress(EOFError, ConnectionError):
        while True:
            arguments = connection.recv()
            try:
                function = function or cloudpickle.loads(make)()
                answer = function(*arguments)
            except UserError as error:
                answer = UserError(str(error))
            connection.send(answer)


def _end_with(parent: int) -> None:
    """A function that hangs would never see that its connection has closed."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(0)
