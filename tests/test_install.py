"""The package as users get it: in a clean environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import client, stored_runs

pytestmark = pytest.mark.install
CHECKOUT = Path(__file__).resolve().parent.parent
UV = str(Path(sys.executable).with_name("uv"))


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_runs_from_an_install_without_writing_to_it(folder, source):
    package = f"gaexp @ git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run(
            [UV, "build", "--quiet", "--wheel", "--out-dir", "dist", CHECKOUT], check=True
        )
        (package,) = Path("dist").glob("*.whl")
    python = os.environ.get("GAEXP_TEST_PYTHON", sys.executable)
    subprocess.run([UV, "venv", "--quiet", "--python", python, "env"], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", "env", package], check=True)
    (installed,) = Path("env").glob("lib/*/site-packages/gaexp")
    before = files_under(installed)
    command = ["env/bin/python", "-m", "gaexp"] if source == "wheel" else ["env/bin/gaexp"]
    # Root could write to a read-only folder, so check that nothing tries to.
    subprocess.run(
        [*command, "problem=cmos", "penalty=adjacent"],
        check=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert files_under(installed) == before
    assert [run.info.status for run in stored_runs(client())] == ["FINISHED"]


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="the lowest versions have no wheels")
def test_the_lowest_declared_versions_work_without_a_warning(folder):
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, "env"], check=True)
    lowest = "--resolution", "lowest-direct", "-r", CHECKOUT / "pyproject.toml"
    subprocess.run([UV, "pip", "install", "--quiet", "--python", "env", *lowest], check=True)
    awkward = folder / "50% a?b"
    awkward.mkdir()
    done = subprocess.run(
        [folder / "env/bin/python", "-m", "gaexp", "problem=xor"],
        cwd=awkward,
        env=os.environ | {"PYTHONPATH": str(CHECKOUT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    assert [run.info.status for run in stored_runs(client(awkward))] == ["FINISHED"]
