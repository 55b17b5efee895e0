"""A positive semi-definite kernel between shapes."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from scipy.spatial.distance import cdist

from skelight.errors import SkelightError, error_context
from skelight.io.sources import opened
from skelight.runtime.caches import cache_folder, fingerprint_of_code, stamp_of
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
    rows = _all_described(queries)
    return kernel(rows, rows if references is None else _all_described(references), rigid)


def kernel(first: np.ndarray, second: np.ndarray, rigid: bool) -> np.ndarray:
    """A Gaussian of the distance between linear images of descriptors, and so a kernel."""
    from_first, from_second = (_embedded(rows, rigid) for rows in (first, second))
    return np.exp(cdist(from_first, from_second, "sqeuclidean") / (-2 * _WIDTH**2))


def descriptors(sources: list[Any]) -> Iterator[np.ndarray | SkelightError]:
    """Each source's, in order, or what is wrong with it. Those of files are cached."""
    store = cache_folder() / "descriptors.sqlite"
    with error_context(store):
        store.parent.mkdir(parents=True, exist_ok=True)
    pool = ThreadPoolExecutor(cores())
    try:
        with closing(sqlite3.connect(store, timeout=60, isolation_level=None)) as known:
            known.execute("pragma synchronous = off")
            known.execute("create table if not exists descriptors (key primary key, value)")
            keys = list(map(_key, sources))
            found = [
                known.execute("select value from descriptors where key = ?", [key]).fetchone()
                for key in keys
            ]
            fresh = pool.map(
                _described, [s for s, row in zip(sources, found, strict=True) if not row]
            )
            for key, row in zip(keys, found, strict=True):
                described = np.frombuffer(row[0]) if row else next(fresh)
                if key and not row and isinstance(described, np.ndarray):
                    known.execute(
                        "replace into descriptors values (?, ?)", [key, described.tobytes()]
                    )
                yield described
    except sqlite3.Error as error:
        raise SkelightError(f"{store}: {error}. It is only a cache; delete it") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _all_described(sources: Iterable[Any]) -> np.ndarray:
    if (
        isinstance(sources, str | PathLike)
        or not isinstance(sources, Iterable)
        or getattr(sources, "ndim", 3) == 2
    ):
        raise SkelightError("similarity takes a list of shapes; put a single one in brackets")
    rows = []
    for described in descriptors(list(sources)):
        if isinstance(described, SkelightError):
            raise described
        rows.append(described)
    if not rows:
        raise SkelightError("there are no shapes to compare")
    return np.array(rows)


def _described(source: Any) -> np.ndarray | SkelightError:
    from skelight.kernel.descriptor import describe  # Numba, which a full cache does without

    try:
        with opened(source) as cloud:
            return describe(cloud)
    except SkelightError as error:
        return error


def _key(source: Any) -> bytes | None:
    """A `.gltf` has none, since its geometry is in other files."""
    if not isinstance(source, str | PathLike) or (file := Path(source)).suffix.lower() == ".gltf":
        return None
    return hashlib.sha256(_code() + stamp_of(file)).digest() if file.is_file() else None


@cache
def _code() -> bytes:
    return fingerprint_of_code([__name__])


def _embedded(rows: np.ndarray, rigid: bool) -> np.ndarray:
    metric = load_file(METRIC)["metric"]
    bends, sizes = rows[:, len(metric) : -1], rows[:, -1:]
    return np.hstack(
        [rows[:, : len(metric)] @ metric, *[_PER_BEND * bends, _PER_SIZE * sizes] * rigid]
    )
