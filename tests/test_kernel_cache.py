"""The cache of compiled kernels."""

import os
import shutil
import subprocess
import sys

import pytest

from gaexp.engine import cache, jit


def double(x):
    return 2 * x


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    folder = tmp_path / f"gaexp-kernels-{'f' * 32}"
    monkeypatch.setattr(jit, "cache_folder", lambda: folder)
    return folder


def is_loaded(x=2.0):
    """Whether a fresh kernel came from the cache. Either way it must be right."""
    kernel = jit.kernel(double)
    assert kernel(x) == 2 * x
    return bool(kernel.stats.cache_hits)


def test_each_signature_is_compiled_once(kernels):
    assert [is_loaded(x) for x in (2.0, 3, 4.0, 5)] == [False, False, True, True]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + bytes(99) + b[999:]]
)
def test_a_damaged_file_is_rebuilt(kernels, damage):
    is_loaded()
    (file,) = kernels.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]


def test_a_cache_that_cannot_be_written_is_done_without(kernels):
    kernels.write_text("a file is in the way")
    assert [is_loaded(), is_loaded()] == [False, False]


def test_two_kinds_of_processor_that_start_together_keep_their_own_code(tmp_path):
    (tmp_path / "script.py").write_text(
        "from gaexp.engine.jit import kernel\n"
        "double = kernel(lambda x: 2 * x)\n"
        "print(double(2.0), len(double.stats.cache_hits))\n"
    )

    def start_both():
        processes = [
            subprocess.Popen(
                [sys.executable, tmp_path / "script.py"],
                env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | processor,
                stdout=subprocess.PIPE,
            )
            for processor in ({}, {"NUMBA_CPU_NAME": "generic"})
        ]
        return [process.communicate()[0] for process in processes]

    assert start_both() == [b"4.0 0\n"] * 2
    assert len(list(tmp_path.glob("gaexp-kernels-*/*"))) == 2
    assert start_both() == [b"4.0 1\n"] * 2


def test_only_source_that_kernels_can_see_invalidates_the_cache(tmp_path):
    package = tmp_path / "gaexp"
    shutil.copytree(cache.PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    assert cache.source_digest(package) == cache.source_digest()
    seen = {"units.py", "engine", "networks", "objectives", "genetics", "trainers"}
    for path in package.rglob("*.py"):
        before = cache.source_digest(package)
        path.write_bytes(path.read_bytes() + b"\n")
        changed = cache.source_digest(package) != before
        assert changed == (path.relative_to(package).parts[0] in seen), path


def test_the_least_recently_used_folders_are_removed_and_nothing_else(kernels):
    is_loaded()
    old = [kernels.with_name(f"gaexp-kernels-{age:032x}") for age in range(cache.FOLDERS_KEPT + 2)]
    others = kernels.with_name("another-program")
    for age, folder in enumerate([*old, others, kernels]):
        folder.mkdir(exist_ok=True)
        os.utime(folder, (1000 - age, 1000 - age))
    is_loaded(3)
    assert set(kernels.parent.iterdir()) == {kernels, others, *old[: cache.FOLDERS_KEPT - 1]}
