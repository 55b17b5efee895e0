"""A cached kernel must follow every edit to what it uses, in whichever file."""

import os
import subprocess
import sys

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


def test_an_edit_in_another_file_compiles_again_and_no_edit_does_not(tmp_path):
    (tmp_path / "user.py").write_text(KERNEL)
    code = "from user import kernel; print(kernel(1), sum(kernel.stats.cache_hits.values()))"

    def value_and_hits(**values):
        (tmp_path / "helpers.py").write_text(HELPERS.format(**values))
        settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=settings)
        return tuple(map(int, printed.split()))

    assert value_and_hits(detail=2, offset=0, factor=3) == (6, 0)
    assert value_and_hits(detail=2, offset=0, factor=3) == (6, 1)
    assert value_and_hits(detail=4, offset=0, factor=3) == (12, 0)
    assert value_and_hits(detail=4, offset=1, factor=3) == (13, 0)
    assert value_and_hits(detail=4, offset=1, factor=5) == (21, 0)


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])

    @compiled()
    def doubled(x):
        return 2 * x

    assert doubled(21) == 42 and doubled.signatures
