"""Estimates of memory, and the limits that they are held against."""

import tracemalloc

import pytest
from helpers import plan

from gaexp import limits
from gaexp.errors import UserError

LARGE = (
    "problem=iris",
    "trainer=cmaes",
    "trainer.library=true",
    "network.hidden=[125]",
    "population=100",
)


@pytest.mark.parametrize(
    "line",
    [
        "trainer=cmaes network.hidden=[30] population=40 trainer.library=true",
        "trainer=cmaes network.hidden=[30] population=40 trainer.restarts=0",
        "trainer=de network.hidden=[30] population=400",
        "trainer=bp trainer.optimizer=lm network.hidden=[80]",
        "trainer=ga network.hidden=[80] population=1000",
    ],
)
def test_the_estimate_holds(line):
    setup = plan("problem=iris", "generations=3", *line.split())
    setup.train()  # compiling and importing are no part of a run's memory
    tracemalloc.start()
    setup.train()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert setup.memory / 4 < peak < setup.memory


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/docker/1", "memory/memory.limit_in_bytes")],
)
def test_a_containers_limit_applies(tmp_path, monkeypatch, line, file):
    (tmp_path / "own").write_text(line)
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("1500000000\n")
    monkeypatch.setattr(limits, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "CGROUP_ROOT", tmp_path)
    with pytest.raises(UserError, match=r"needs about 1\.7 GB"):
        plan(*LARGE)


def test_a_slurm_jobs_limit_applies(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "500")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    with pytest.raises(UserError, match="GB of memory"):
        plan(*LARGE)
