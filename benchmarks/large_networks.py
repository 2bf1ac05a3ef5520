"""What a whole run costs beyond its training, as the network grows."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import heading, row

RUN = "problem=iris population=2 generations=1"
SIZES = "[6]", "[300,300]", "[900,900]"
USES = "predict model.json rows.csv", "formula model.json", "export model.json --force -o all"


def cost(arguments: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one gaexp command."""
    began = time.perf_counter()
    with Path("output").open("w") as output:
        command = [sys.executable, "-m", "gaexp", *arguments.split()]
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"gaexp {arguments} failed:\n{Path('output').read_text()[-2000:]}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def last_model() -> Path:
    return max(Path("runs").rglob("artifacts/model.json"), key=os.path.getmtime)


def main() -> None:
    cost(f"{RUN} network.hidden={SIZES[0]}")  # this makes the store, and compiles the kernels
    header = ",".join(each["name"] for each in json.loads(last_model().read_bytes())["inputs"])
    Path("rows.csv").write_text(header + "\n5.1,3.5,1.4,0.2" * 1000)

    heading("network.hidden", "Weights", "Run, s", "Peak, MB", "µs a weight", "Bytes a weight")
    smallest = None
    for hidden in SIZES:
        seconds, megabytes = min(cost(f"{RUN} network.hidden={hidden}") for _ in range(2))
        weights = len(json.loads(last_model().read_bytes())["weights"])
        smallest = smallest or (seconds, megabytes)
        added = seconds - smallest[0], megabytes - smallest[1]
        per_weight = [1e6 * amount / weights if any(added) else "" for amount in added]
        row(hidden, f"{weights:,}", seconds, round(megabytes), *per_weight)
    print("\nThe cost of a weight counts what a run takes beyond that of the smallest network.")

    last_model().rename("model.json")
    heading(f"With the model of {SIZES[-1]}", "s", "Peak, MB")
    for arguments in USES:
        seconds, megabytes = cost(arguments)
        row(f"`{arguments}`", seconds, round(megabytes))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
