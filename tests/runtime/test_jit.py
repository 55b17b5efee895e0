"""A cached kernel must follow every edit to what it uses, in whichever file."""

import os
import sys
from importlib import import_module
from subprocess import PIPE, Popen

from numba.core.caching import CacheImpl

from skelight.runtime.jit import compiled

HELPERS = """
from skelight.runtime.jit import compiled
DETAIL = {detail}
OFFSET = {offset}

@compiled(inline="always")
def scaled(x):
    return {factor} * x
"""
KERNEL = """
import helpers
from helpers import DETAIL, scaled
from skelight.runtime.jit import compiled

@compiled()
def kernel(x):
    return scaled(x) * DETAIL + helpers.OFFSET
"""


def test_an_edit_in_another_file_compiles_again_and_no_edit_does_not(tmp_path, monkeypatch):
    (tmp_path / "user.py").write_text(KERNEL)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def value_and_hits(**values):
        (tmp_path / "helpers.py").write_text(HELPERS.format(**values))
        kernel = import_module("user").kernel
        found = kernel(1), sum(kernel.stats.cache_hits.values())
        del sys.modules["user"], sys.modules["helpers"]
        return found

    assert value_and_hits(detail=2, offset=0, factor=3) == (6, 0)
    assert value_and_hits(detail=2, offset=0, factor=3) == (6, 1)
    assert value_and_hits(detail=4, offset=0, factor=3) == (12, 0)
    assert value_and_hits(detail=4, offset=1, factor=3) == (13, 0)
    assert value_and_hits(detail=4, offset=1, factor=5) == (21, 0)


def test_of_processes_that_start_together_one_compiles_and_one_says_so(tmp_path):
    (tmp_path / "user.py").write_text(KERNEL)
    (tmp_path / "helpers.py").write_text(HELPERS.format(detail=2, offset=0, factor=3))
    code = "from user import kernel; print(kernel(1), sum(kernel.stats.cache_hits.values()))"
    there = {"cwd": tmp_path, "env": os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, "text": True}
    processes = [
        Popen([sys.executable, "-c", code], stdout=PIPE, stderr=PIPE, **there) for _ in "ab"
    ]
    printed, errors = zip(*(process.communicate(timeout=60) for process in processes), strict=True)
    assert sorted(printed) == ["6 0\n", "6 1\n"] and "".join(errors).count("compiling") == 1


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])

    @compiled()
    def doubled(x):
        return 2 * x

    assert doubled(21) == 42 and doubled.signatures
