"""A stand-in for `python` that starts with gaexp and its libraries already imported.

Importing takes most of a short command's time. So a server imports once, and forks for each
command. The fork takes the caller's arguments, folder, environment and streams, and leaves nothing
behind for the next. It gets neither the caller's signals nor its limits, and cannot show what
happens during imports, so tests of those things start `sys.executable`.
"""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
ENVIRONMENT = dict(os.environ)  # as it is before any test changes it


@cache
def forked_python():
    """The start of a command line, which goes on with `-m MODULE`, `-c CODE` or a script."""
    folder = tempfile.TemporaryDirectory()
    address = f"{folder.name}/socket"
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, HERE / "server.py", str(listener.fileno())],
            pass_fds=[listener.fileno()],
            cwd=folder.name,
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,  # the server ends when this closes, however the tests end
            stdout=subprocess.DEVNULL,
        )
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    return sys.executable, "-IS", str(HERE / "client.py"), address
