"""The MLflow UI, served from this process so that nothing outlives it."""

import os
import socket
import threading
import warnings
from collections.abc import Callable
from pathlib import Path

from gaexp.errors import UserError
from gaexp.tracking.location import RUNS, Location

HOST, USUAL_PORT = "127.0.0.1", 5000
# These switch off the parts of MLflow's server that the UI does not need.
LEAN = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",  # otherwise it fetches language models' prices
}
ASSISTANT = "/ajax-api/3.0/mlflow/assistant"
# The UI keeps these choices in the browser. Without them it drops to its mode for language models
# on every page that a link leads to, and opens the assistant's panel. It also applies a saved
# view only to an address without a filter, and then adds the filter, so a reload or a step back
# would lose the view.
PREFERENCES = """<script>
localStorage["mlflow.workflowType_v1"] = '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = "true";
localStorage["mlflow.assistant.panelOpen_v1"] = "false";
function reopenView() {
  const view = location.hash.match(/^[^?]*[?]viewStateShareKey=gaexp-[0-9a-f]+/);
  if (view && !document.querySelector(".ag-root")) {
    const charts = location.hash.match(/&compareRunsMode=[A-Z]+/) ?? "";
    history.replaceState(history.state, "", view + charts);
  }
}
reopenView();
addEventListener("popstate", reopenView);
</script>"""
# With this policy, the browser does not let the page contact any other host.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def listen(port: int | None) -> socket.socket:
    """A socket on this port; by default on the usual port, or else on any that is free."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return socket.create_server((HOST, 0))
        reason = os.strerror(error.errno or 0) if isinstance(error, OSError) else "Out of range"
        raise UserError(
            f"Cannot listen on port {port}: {reason}. Give another --port, or none to get a "
            "free one."
        ) from None


def address_of(listener: socket.socket) -> str:
    """The URL of the server on this socket."""
    return f"http://{HOST}:{listener.getsockname()[1]}"


def start(location: Location, listener: socket.socket) -> Callable[[], bool]:
    """Serve the UI until the process ends. It gives a function that tells whether it still runs."""
    # `mlflow server` hands its workers the store in this way. It would add two processes.
    os.environ.update(
        LEAN,
        _MLFLOW_SERVER_FILE_STORE=location.uri,
        _MLFLOW_SERVER_REGISTRY_STORE=location.uri,
        _MLFLOW_SERVER_ARTIFACT_ROOT=(location.artifacts or RUNS / "artifacts").resolve().as_uri(),
    )
    with warnings.catch_warnings(action="ignore"):  # MLflow's use of deprecated libraries
        import uvicorn
        from mlflow.server import app as flask_app
        from mlflow.server.fastapi_app import app
        from starlette.responses import HTMLResponse, Response
        from starlette.routing import Mount, Route

    # MLflow has no switch for its assistant, which runs programs and calls language models.
    app.router.routes.insert(0, Mount(ASSISTANT, Response(status_code=404)))
    if (index := Path(flask_app.static_folder or "", "index.html")).is_file():
        page = index.read_text(encoding="utf-8").replace("</head>", f"{PREFERENCES}</head>")
        app.router.routes.insert(0, Route("/", lambda _: HTMLResponse(page)))
    config = uvicorn.Config(
        app,
        log_level="error",
        lifespan="off",  # it only tends the assistant's Docker containers
        headers=[("Content-Security-Policy", POLICY)],
    )
    # Off the main thread, uvicorn leaves signals alone and does not wait for open browser tabs.
    thread = threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True)
    thread.start()
    return thread.is_alive
