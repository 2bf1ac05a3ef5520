"""The MLflow UI, served from this process so that nothing outlives it."""

import os
import socket
import threading
import warnings
from collections.abc import Callable

from gaexp.errors import UserError
from gaexp.tracking.location import RUNS, Location
from gaexp.tracking.store import Store

HOST, USUAL_PORT = "127.0.0.1", 5000
# These switch off the parts of MLflow's server that the UI does not need.
LEAN = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",  # otherwise it fetches language models' prices
}
ASSISTANT = "/ajax-api/3.0/mlflow/assistant"
VIEW = "?workflowType=machine_learning"  # the default sidebar is for language models
# With this policy, the browser does not let the page contact any other host.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def route(store: Store, run_name: str | None) -> str:
    """The UI's path to a run's charts, or else to the table of runs of the last experiment."""
    if run_name:
        run = store.run(run_name)
        return f"/#/experiments/{run.experiment_id}/runs/{run.id}/model-metrics{VIEW}"
    last = store.last_command()
    members = store.sweep(last.sweep) if last else []
    shown = members[0] if members else next(store.search(page_size=1), None)
    return f"/#/experiments{f'/{shown.experiment_id}/runs' if shown else ''}{VIEW}"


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


def serve(location: Location, listener: socket.socket, ready: Callable[[str], None]) -> None:
    """Serve the UI until a signal ends the process. `ready` is called with its address."""
    # `mlflow server` hands its workers the store in this way. It would add two processes.
    os.environ.update(
        LEAN,
        _MLFLOW_SERVER_FILE_STORE=location.uri,
        _MLFLOW_SERVER_REGISTRY_STORE=location.uri,
        _MLFLOW_SERVER_ARTIFACT_ROOT=(location.artifacts or RUNS / "artifacts").resolve().as_uri(),
    )
    with warnings.catch_warnings(action="ignore"):  # MLflow's use of deprecated libraries
        import uvicorn
        from mlflow.server.fastapi_app import app
        from starlette.responses import Response
        from starlette.routing import Mount

    # MLflow has no switch for its assistant, which runs programs and calls language models.
    app.router.routes.insert(0, Mount(ASSISTANT, Response(status_code=404)))
    config = uvicorn.Config(
        app,
        log_level="error",
        lifespan="off",  # it only tends the assistant's Docker containers
        headers=[("Content-Security-Policy", POLICY)],
    )
    ready(f"http://{HOST}:{listener.getsockname()[1]}")
    # Off the main thread, uvicorn leaves signals alone and does not wait for open browser tabs.
    thread = threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.2)
