"""What surrounds every call to MLflow: our settings for it, and messages for its failures."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from mlflow.exceptions import MlflowException
from requests import HTTPError
from requests.exceptions import SSLError
from sqlalchemy.exc import DBAPIError

from gaexp.errors import UserError, redacted
from gaexp.tracking.location import Location

# MLflow's client takes these from the environment only.
REMOTE_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",  # its default waits four minutes for a dead server
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
HTTP_CURES = {
    401: "The server wants valid credentials. Set MLFLOW_TRACKING_USERNAME and "
    "MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN.",
    403: "The server denies this account permission. Check the credentials, or ask its "
    "administrator for access.",
    404: "Check that this is the address of an MLflow server.",
}


class StoreError(UserError):
    """The store cannot be reached, read or written."""


@contextmanager
def mlflow_settings(location: Location) -> Iterator[None]:
    """Make MLflow quiet and quick to give up, inside the block only. The user's settings win."""
    wanted = {} if location.database else REMOTE_SETTINGS
    added = {name: value for name, value in wanted.items() if name not in os.environ}
    logger = logging.getLogger("mlflow")
    level = logger.level
    # MLflow's own log would repeat each failure, with a traceback and the credentials.
    silence = level != logging.CRITICAL and "MLFLOW_LOGGING_LEVEL" not in os.environ
    os.environ.update(added)
    if silence:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        if silence:
            logger.setLevel(level)
        for name in added:
            os.environ.pop(name, None)


@contextmanager
def guard(location: Location) -> Iterator[None]:
    """Turn whatever a server, a database driver or a disk raises into one StoreError."""
    try:
        with mlflow_settings(location):
            yield
    except UserError:
        raise
    except Exception as error:
        cause, cure = _explain(error, location)
        cause = redacted(cause.strip().partition("\n")[0])[:300].rstrip(".")
        raise StoreError(f"Cannot use the store at {location}: {cause}. {cure}") from None


def _explain(error: Exception, location: Location) -> tuple[str, str]:
    """The real cause of a failure, which libraries wrap several times over, and its cure."""
    chain: list[BaseException] = [error]
    while (inner := chain[-1].__cause__ or chain[-1].__context__) and inner not in chain:
        chain.append(inner)
    root = str(chain[-1]) or type(chain[-1]).__name__
    if location.database:
        usual_cure = "Check its path, permissions and free space."
    elif location.is_database_server:
        usual_cure = "Check that the server is up, and the URI's user, password and database name."
    else:
        usual_cure = "Check that the server is up."
    for each in chain:
        match each:
            case ModuleNotFoundError():
                return str(each), "Install the package that provides it, beside gaexp."
            case SSLError():
                return root, (
                    "If you trust the server's certificate, set MLFLOW_TRACKING_SERVER_CERT_PATH "
                    "to its file. If the server has none, write http:// in the URI."
                )
            case HTTPError() if each.response is not None:
                status = each.response.status_code
                return f"HTTP {status} {each.response.reason}", HTTP_CURES.get(status, usual_cure)
            case MlflowException() if (status := each.get_http_status_code()) in (401, 403):
                return f"HTTP {status}, {each}", HTTP_CURES[status]
            case MlflowException() if each.error_code == "INVALID_PARAMETER_VALUE":
                return str(each), "MLflow refused the request; its UI shows the store's state."
            case DBAPIError():
                return str(each.orig), usual_cure
            case OSError() if each.filename and not location.database:
                return str(each), "Check that path's permissions and free space."
    return root, usual_cure
