"""Turning Ctrl-C, SIGTERM and a hang-up into a request to stop, so no write is cut in half."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

RESUME_HINT = "The same command with resume=true completes it."


def stop_signals() -> list[signal.Signals]:
    """The signals that ask gaexp to stop. Under `nohup`, closing the terminal does not."""
    hang_up = getattr(signal, "SIGHUP", None)  # Windows has none
    heeded = [hang_up] if hang_up and signal.getsignal(hang_up) is not signal.SIG_IGN else []
    return [signal.SIGINT, signal.SIGTERM, *heeded]


class Interrupted(KeyboardInterrupt):
    """A signal stopped a sweep, whose work has been saved."""

    def __init__(self, number: int, message: str) -> None:
        """`number` is the signal's, and gives the exit code that shells expect."""
        super().__init__(message)
        self.exit_code = 128 + number


class Interruption:
    """While entered, the first signal is only noted. A second gets the usual handler."""

    def __init__(self) -> None:
        """`signal` is 0 until one arrives, and then its number."""
        self.signal, self._at = 0, float("inf")
        self._usual: dict[int, Any] = {}

    @property
    def seconds(self) -> float:
        """The time since the signal. It is negative until one arrives."""
        return time.monotonic() - self._at

    def __enter__(self) -> Self:
        """Start noting signals. Python delivers them to the main thread only."""
        if threading.current_thread() is threading.main_thread():
            self._usual = {number: signal.signal(number, self._note) for number in stop_signals()}
        return self

    def __exit__(self, *_: object) -> None:
        """Put the usual handlers back."""
        for number, handler in self._usual.items():
            signal.signal(number, handler)

    def _note(self, number: int, frame: Any) -> None:
        if not self.signal:
            self.signal, self._at = number, time.monotonic()
        elif self.seconds > 1 and callable(usual := self._usual[number]):
            usual(number, frame)


def stop_children(number: int) -> None:
    """Send this signal to our child processes, and kill those that do not end promptly."""
    import psutil  # not at start-up, which must be quick

    children = psutil.Process().children()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.send_signal(number)
    psutil.wait_procs(children, timeout=1.5)
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


@contextmanager
def passing_signals_on() -> Iterator[None]:
    """While a launcher runs, let its local processes save their work before this one goes."""

    def relay(number: int, frame: Any) -> None:
        stop_children(number)
        if callable(handler := usual[number]):
            handler(number, frame)

    usual: dict[int, Any] = {number: signal.signal(number, relay) for number in stop_signals()}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
