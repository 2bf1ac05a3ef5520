"""Real processes, stopped in every way that they are in practice."""

import resource
import signal
import socket
import subprocess
from pathlib import Path

import kill_and_resume
from helpers import COMMAND, LONG, cli, series, stored_runs
from mlflow import MlflowClient
from servers import free_port, mlflow_server, running, wait_until

import gaexp
from gaexp.tracking.location import Location
from gaexp.tracking.locks import store_lock


def has_points(store):
    return any("best_fitness" in run.data.metrics for run in stored_runs(store))


def assert_complete(store, undisturbed):
    (run,) = stored_runs(store)
    assert run.info.status == "FINISHED"
    assert run.data.metrics["train_sse"] == undisturbed.metrics["train_sse"]
    for key in ("best_fitness", "avg_fitness"):
        assert series(store, run, key) == list(enumerate(undisturbed.series(key)))


def test_signals_keep_the_work_so_far_and_resuming_completes_it(store, undisturbed):
    with running(*COMMAND, *LONG, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: has_points(store))  # so it is visible while it runs
        process.send_signal(signal.SIGTERM)
        assert "resume=true" in process.communicate()[1]
        assert process.returncode == 143
    (run,) = stored_runs(store)
    assert run.info.status == "KILLED"
    assert len(gaexp.open_model(run.info.run_id).weights) == 37
    with running(*COMMAND, *LONG, "resume=true", stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: stored_runs(store)[0].info.status == "RUNNING")
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == 130
    cli(*LONG, "resume=true")
    assert_complete(store, undisturbed)
    assert not list(Path("runs/checkpoints").iterdir())


def test_a_signal_before_the_first_run_also_says_how_to_go_on(store):
    with (
        store_lock(Location.of(None)),  # the command waits for this before it opens a run
        running(*COMMAND, *LONG, stderr=subprocess.PIPE, text=True) as process,
    ):
        wait_until(lambda: any("numpy" in each.path for each in process.memory_maps()))
        process.send_signal(signal.SIGINT)
        assert "resume=true" in process.communicate()[1]
    assert (process.returncode, stored_runs(store)) == (130, [])


def test_kills_at_random_moments(tmp_path):
    kill_and_resume.check(tmp_path, 3, 0, ("-m", "population=10,20", "generations=4500"))


def test_a_full_disk_keeps_the_result_for_resume(store, undisturbed):
    def limit_file_size():
        size = Path("runs/mlflow.db").stat().st_size + 750_000
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    message = cli(*LONG, code=2, preexec_fn=limit_file_size).stderr
    assert "free space" in message
    assert str(Path("runs/checkpoints").resolve()) in message
    cli(*LONG, "resume=true")
    assert_complete(store, undisturbed)


def test_a_server_that_goes_away_loses_nothing_and_credentials_stay_out(folder, undisturbed):
    port, server = free_port(), folder / "server"
    line = *LONG, f"tracking.uri=http://ada:s3cret@127.0.0.1:{port}"
    with mlflow_server(server, port) as uri:
        process = subprocess.Popen([*COMMAND, *line], stderr=subprocess.PIPE, text=True)
        wait_until(lambda: has_points(MlflowClient(uri)))
    message = process.communicate()[1]
    assert process.returncode == 2
    assert "runs/checkpoints" in message
    with mlflow_server(server, port) as uri:
        done = cli(*line, "resume=true")
        assert_complete(MlflowClient(uri), undisturbed)
        launched = cli("-m", "problem=xor", line[-1], "hydra/launcher=submitit_local")
        reported = cli("report", line[-1])
    printed = [message, *(each.stdout + each.stderr for each in (done, launched, reported))]
    assert not any("s3cret" in text for text in printed)
    assert not [
        path for path in folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()
    ]


def test_a_silent_server_is_reported_before_training(folder):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        message = cli(f"tracking.uri=http://127.0.0.1:{silent.getsockname()[1]}", code=2).stderr
    assert "Check that the server is up" in message
    assert not list(folder.iterdir())
