"""Have the server at the first argument run the others, as if in this process."""

import json
import os
import socket
import sys
from pathlib import Path

address, *arguments = sys.argv[1:]
with socket.socket(socket.AF_UNIX) as server:
    server.connect(address)
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([arguments, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
    sys.exit(int(server.makefile().readline()))
