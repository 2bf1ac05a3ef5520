"""Import everything once, and then run each client's command in a fork."""

import gc
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

LIBRARIES = (
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "mlflow.store.tracking.sqlalchemy_store",
    "scipy.stats",
    "sklearn.datasets",
)


def preload():
    os.environ["MLFLOW_LOGGING_LEVEL"] = "CRITICAL"  # the command sets this before its imports
    gc.disable()
    for module in pkgutil.walk_packages(import_module("gaexp").__path__, "gaexp."):
        if module.name != "gaexp.__main__":
            import_module(module.name)
    for name in LIBRARIES:
        import_module(name)
    # Numba and SQLAlchemy leave these until their first use.
    import_module("numba.core.registry").cpu_target.target_context.refresh()
    import_module("sqlalchemy.orm").configure_mappers()
    gc.freeze()
    gc.enable()


def serve(listener):
    """Return in a new process for each client, with its connection. The server never returns."""
    signal.signal(signal.SIGCHLD, lambda *_: os.wait())
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return client
        client.close()
    os._exit(0)


def supervise(command, client):
    """Tell the client its command's exit code. If the client goes first, kill the command."""

    def kill_when_alone():
        client.recv(1)
        with suppress(ProcessLookupError):
            os.kill(command, signal.SIGKILL)

    threading.Thread(target=kill_when_alone).start()
    try:
        client.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
    finally:
        os._exit(0)


def take_over(client):
    """Return in a process with the client's streams, folder and environment; give its arguments."""
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    arguments, folder, environment = json.loads(client.makefile().readline())
    if command := os.fork():
        supervise(command, client)
    client.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    return arguments


def run(arguments):
    """Do what `python` does with these arguments."""
    match arguments:
        case ["-m", module, *rest]:
            sys.argv, sys.path[0] = ["-m", *rest], str(Path.cwd())
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-c", code, *rest]:
            sys.argv, sys.path[0] = ["-c", *rest], ""
            main = sys.modules["__main__"] = type(sys)("__main__")
            exec(code, vars(main))
        case [script, *_]:
            sys.argv, sys.path[0] = arguments, str(Path(script).resolve().parent)
            runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    with socket.socket(fileno=int(sys.argv[1])) as listener:
        preload()
        client = serve(listener)
    run(take_over(client))
