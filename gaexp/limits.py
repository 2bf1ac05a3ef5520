"""Sizes past which gaexp refuses at once. All lie well above real use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gaexp.errors import UserError

POPULATION = 1_000_000
GENERATIONS = 10_000_000
ITERATIONS = 1_000_000_000
WEIGHTS = 1_000_000
ROWS = 100_000_000
RUNS = 100_000

OWN_CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_at_most(count: int, limit: int, what: str, cure: str) -> None:
    """Refuse a count that is over its limit."""
    if count > limit:
        raise UserError(f"{count:,} {what} is over the limit of {limit:,}. {cure}")


def require_memory(needed: int, cure: str) -> None:
    """Refuse work that needs more bytes than this process may still take."""
    if needed > (available := memory_available()):
        raise UserError(
            f"This needs about {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB "
            f"is free. {cure}"
        )


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory_available() -> int:
    """The bytes that are free, within the limits of a container, a Slurm job or `ulimit -v`."""
    import psutil  # not at start-up, which must be quick

    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available]
    free += [limit - used.rss for limit in (*_cgroup_limits(), *_slurm_limits())]
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(limit - used.vms)
    return max(0, min(free))


def _cgroup_limits() -> Iterator[int]:
    """The memory limits of this process's control group and of its parents, in versions 1 and 2."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        for folder in (Path(group), *Path(group).parents):
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                yield int((CGROUP_ROOT / controllers / folder.relative_to("/") / name).read_text())


def _slurm_limits() -> Iterator[int]:
    """Slurm may enforce a job's memory by watching it, without a control group."""
    per_node, per_cpu, cpus = (
        int(os.environ.get(f"SLURM_{name}", 0))
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if megabytes := per_node or per_cpu * cpus:
        yield megabytes * 2**20
