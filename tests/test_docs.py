"""The manual's `sh` and `python` blocks run, page by page, in an empty folder."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from forking import forked_python

from gaexp.shipped import GROUPS, options

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """A PATH on which `gaexp` runs the installed script, with its imports already done."""
    installed, shim = Path(sys.executable).parent, tmp_path_factory.mktemp("bin") / "gaexp"
    command = shlex.join([*forked_python(), str(installed / "gaexp")])
    shim.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    shim.chmod(0o755)
    return os.pathsep.join([str(shim.parent), str(installed), os.environ["PATH"]])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_commands_run(store, page, path):
    shutil.copytree(ROOT / "docs/example", "docs/example")
    for language, code in blocks(page):
        command = ["bash", "-euo", "pipefail"] if language == "sh" else forked_python()
        done = subprocess.run(
            [*command, "-c", code], env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, code + done.stderr


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    for page in (*PAGES, ROOT / "CHANGELOG.md"):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"


def test_the_reference_names_every_option():
    reference = (ROOT / "docs/configuration.md").read_text()
    assert [
        each for group in GROUPS[:-1] for each in options(group) if f"`{each}`" not in reference
    ] == []
