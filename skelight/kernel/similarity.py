"""A positive semi-definite kernel between shapes."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from scipy.spatial.distance import cdist

from skelight.errors import SkelightError
from skelight.kernel.descriptor_cache import Describer, descriptor_cache
from skelight.runtime.cores import cores

METRIC = Path(__file__).parents[1] / "weights" / "kernel.safetensors"
_WIDTH = 22.0  # three quarters of the usual distance between two unrelated objects
_PER_BEND, _PER_SIZE = 20.0, 60.0  # a tenth more size then counts like a clear change of pose


def similarity(
    queries: Iterable[Any], references: Iterable[Any] | None = None, *, rigid: bool = False
) -> np.ndarray:
    """(q, r) from 0 to 1. Without `references` it is symmetric, with 1 on the diagonal.

    Args:
        queries: paths, (N, 3) arrays or tensors, `Cloud`s, or trimesh objects.
        references: likewise; by default the queries.
        rigid: also tell shapes apart by their size and by how they are bent.
    """
    rows = descriptors(queries)
    return kernel(rows, rows if references is None else descriptors(references), rigid)


def kernel(first: np.ndarray, second: np.ndarray, rigid: bool) -> np.ndarray:
    """A Gaussian of the distance between linear images of descriptors, and so a kernel."""
    from_first, from_second = (_embedded(rows, rigid) for rows in (first, second))
    return np.exp(cdist(from_first, from_second, "sqeuclidean") / (-2 * _WIDTH**2))


def descriptors(sources: Iterable[Any]) -> np.ndarray:
    """A row for each source, computed in threads. Those of files are cached."""
    if (
        isinstance(sources, str | PathLike)
        or not isinstance(sources, Iterable)
        or getattr(sources, "ndim", 3) == 2
    ):
        raise SkelightError("similarity takes a list of shapes; put a single one in brackets")
    if not (sources := list(sources)):
        raise SkelightError("there are no shapes to compare")
    describe, pool = Describer(), ThreadPoolExecutor(cores())
    try:
        with descriptor_cache() as cache:
            keys = list(map(describe.key, sources))
            rows = list(map(cache.get, keys))
            missing = [n for n, row in enumerate(rows) if row is None]
            fresh = pool.map(describe, [sources[n] for n in missing])
            for n, described in zip(missing, fresh, strict=True):
                rows[n] = described
                cache.put(keys[n], described)
    finally:
        pool.shutdown(cancel_futures=True)
    return np.array(rows)


def _embedded(rows: np.ndarray, rigid: bool) -> np.ndarray:
    metric = load_file(METRIC)["metric"]
    bends, sizes = rows[:, len(metric) : -1], rows[:, -1:]
    return np.hstack(
        [rows[:, : len(metric)] @ metric, *[_PER_BEND * bends, _PER_SIZE * sizes] * rigid]
    )
