"""A sweep through a real one-node Slurm and a real MLflow server, both on 127.0.0.1."""

import getpass
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import cli, series, stored_runs
from mlflow import MlflowClient
from servers import free_port, mlflow_server, running, wait_until

pytestmark = pytest.mark.cluster
SWEEP = (
    "-m",
    "problem=cmos",
    "penalty=adjacent",
    "population=30,100",
    "mutation.rate=0.001,0.01",
    "repeats=30",
)
SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes={host} Default=YES State=UP
"""


@pytest.fixture
def slurm(monkeypatch):
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as daemons:
        home, host = Path(scratch), socket.gethostname().partition(".")[0]
        home.chmod(0o755)
        ports = free_port(), free_port()
        (home / "slurm.conf").write_text(
            SLURM_CONF.format(home=home, host=host, ports=ports, user=getpass.getuser())
        )
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        files = [
            f"--{name}={home}/munge.{name.removesuffix('-file')}"
            for name in ("socket", "key-file", "pid-file", "seed-file")
        ]
        daemons.enter_context(running("munged", "--foreground", "--force", *files))
        wait_until((home / "munge.socket").exists)
        for daemon in ("slurmctld", "slurmd"):
            daemons.enter_context(running(daemon, "-D"))
        wait_until(
            lambda: "idle" in subprocess.run(["sinfo"], capture_output=True, text=True).stdout
        )
        yield


def test_slurm_joblib_and_workers_agree_on_the_papers_sweep(folder, slurm):
    ways = {
        "slurm": ["hydra/launcher=submitit_slurm"],
        "joblib": ["hydra/launcher=joblib"],
        "one": ["workers=1"],
        "two": ["workers=2"],
    }
    with mlflow_server(folder / "server", free_port()) as uri:
        for name, overrides in ways.items():
            cli(*SWEEP, *overrides, f"tracking.uri={uri}", f"tracking.sweep={name}")
        store = MlflowClient(uri)
        runs = stored_runs(store)
        errors = [
            {
                run.info.run_name: run.data.metrics["train_sse"]
                for run in runs
                if run.data.tags["sweep"] == name
            }
            for name in ways
        ]
        assert [run.info.status for run in runs] == ["FINISHED"] * 480
        assert all(len(series(store, run, "best_fitness")) == 500 for run in runs[::7])
    assert len(errors[0]) == 120
    assert all(each == errors[0] for each in errors)
