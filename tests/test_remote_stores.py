"""Database servers, and tracking servers that refuse us. All listen on 127.0.0.1."""

import getpass
import json
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import sqlalchemy
from backend_parity import check_against_the_api
from helpers import COMMAND
from servers import free_port, listens, running, wait_until

import gaexp
from gaexp.sweeps import running as loop
from gaexp.tracking import run_logger
from gaexp.tracking.run_logger import RunLogger, RunLost
from gaexp.tracking.store import Store

QUICK = "problem=xor", "generations=3"
MARIADB = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")


@pytest.fixture(scope="module")
def mariadb(tmp_path_factory):
    """An administrator's connection to a new server, where ada may use the databases `runs*`."""
    if not MARIADB:
        pytest.skip("MariaDB is not installed")
    home, port = tmp_path_factory.mktemp("mariadb"), free_port()
    common = "--no-defaults", f"--datadir={home}", f"--user={getpass.getuser()}"
    common += "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"
    plain_root = "--auth-root-authentication-method=normal", "--skip-test-db"
    subprocess.run(["mariadb-install-db", *common, *plain_root], check=True, capture_output=True)
    address = "--bind-address=127.0.0.1", f"--port={port}", "--socket=socket"
    with running(MARIADB, *common, *address, stderr=subprocess.DEVNULL):
        wait_until(lambda: listens(port))
        url = f"mysql+pymysql://root@127.0.0.1:{port}"
        with sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT").connect() as root:
            root.exec_driver_sql("CREATE USER ada@'127.0.0.1' IDENTIFIED BY 's3cret'")
            root.exec_driver_sql("GRANT ALL ON `runs%%`.* TO ada@'127.0.0.1'")
            yield root


def database(root, name, password="s3cret"):
    return f"mysql+pymysql://ada:{password}@127.0.0.1:{root.engine.url.port}/{name}"


def tables(root, name):
    return root.exec_driver_sql(f"SHOW TABLES IN {name}").all()


@pytest.fixture(scope="module")
def killed_at_first_use(mariadb, tmp_path_factory):
    """The URI of a database whose first command was killed while it was creating the tables."""
    mariadb.exec_driver_sql("CREATE DATABASE runs CHARACTER SET latin1")
    uri = database(mariadb, "runs")
    folder = tmp_path_factory.mktemp("first_use")
    with subprocess.Popen([*COMMAND, *QUICK, f"tracking.uri='{uri}'"], cwd=folder) as process:
        wait_until(lambda: tables(mariadb, "runs") or process.poll() is not None)
        process.kill()
    return uri


def test_a_database_is_usable_however_its_first_use_ends(killed_at_first_use, folder):
    line = *QUICK, f"tracking.uri='{killed_at_first_use}'", "resume=true"
    (outcome,) = gaexp.run(*line)
    assert gaexp.run(*line)[0].run_id == outcome.run_id
    model = gaexp.open_model("latest", killed_at_first_use)
    assert model.weights.tolist() == outcome.model.weights.tolist()


def test_a_writer_on_another_machine_yields_its_run(killed_at_first_use, folder, monkeypatch):
    monkeypatch.setattr(run_logger, "LEASE_SECONDS", 0)
    store = Store(killed_at_first_use)
    experiment = store.experiment_for_new_runs("two")
    first = RunLogger.create(store, "here", experiment, "run", {}, {"a": "1"}, 0)
    RunLogger.take_over(store, "there", first.run).log_params({"b": "2"})
    with pytest.raises(RunLost, match="Another process resumed"):
        first.log_params({"c": "3"})
    assert store.client.get_run(first.run.id).data.params == {"a": "1", "b": "2"}


def test_mysql_holds_in_bulk_what_the_api_would_have_stored(killed_at_first_use, folder):
    check_against_the_api(Store(killed_at_first_use))


def test_a_database_is_never_changed_by_reading_nor_migrated_in_place(mariadb):
    mariadb.exec_driver_sql("CREATE DATABASE runs_old")
    with pytest.raises(gaexp.UserError, match="no runs"):
        Store(database(mariadb, "runs_old"))
    mariadb.exec_driver_sql("CREATE TABLE runs_old.experiments (experiment_id INT)")
    with pytest.raises(gaexp.UserError, match=r"back it up.*mlflow db upgrade"):
        Store(database(mariadb, "runs_old"), create=True)
    assert tables(mariadb, "runs_old") == [("experiments",)]


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [("runs", "wr0ng", "Access denied"), ("runs_typo", "s3cret", "Unknown database")],
)
def test_a_databases_refusal_is_passed_on(mariadb, name, password, cause):
    with pytest.raises(gaexp.UserError, match=cause) as caught:
        Store(database(mariadb, name, password), create=True)
    assert password not in str(caught.value)


@contextmanager
def stub_server(refused, status, certificate=None):
    """A server with one empty experiment, which gives this status for paths ending in `refused`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_refused = self.path.endswith(refused)
            experiment = {"experiment": {"experiment_id": "1", "lifecycle_stage": "active"}}
            self.send_response(status if is_refused else 200)
            self.send_header("Content-Type", "text/html" if is_refused else "application/json")
            self.end_headers()
            self.wfile.write(b"<h1>No</h1>" if is_refused else json.dumps(experiment).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("refused", "status", "message"),
    [
        ("", 401, "401.*MLFLOW_TRACKING_USERNAME"),
        ("", 403, "403.*permission"),
        ("", 404, "404.*address of an MLflow server"),
        ("", 200, "web page"),
        ("runs/create", 403, "403.*permission"),
    ],
)
def test_a_servers_refusal_comes_before_training(folder, monkeypatch, refused, status, message):
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    monkeypatch.setattr(loop, "Workers", lambda *_: pytest.fail("training began"))
    with stub_server(refused, status) as uri, pytest.raises(gaexp.UserError, match=message):
        gaexp.run(*QUICK, f"tracking.uri={uri}")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_a_self_signed_certificate_is_named_with_a_cure_that_works(folder, monkeypatch):
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout both.pem -out both.pem"
    )
    subprocess.run(make.split(), check=True, capture_output=True)
    with stub_server("nothing", 200, "both.pem") as uri:
        with pytest.raises(gaexp.UserError, match=r"self.signed.*MLFLOW_TRACKING_SERVER_CERT_PATH"):
            Store(uri)
        monkeypatch.setenv("MLFLOW_TRACKING_SERVER_CERT_PATH", str(folder / "both.pem"))
        assert Store(uri).experiments() == []
