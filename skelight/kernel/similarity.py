"""A positive semi-definite kernel between shapes."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from skelight.errors import SkelightError
from skelight.kernel.descriptor_cache import Describer, descriptor_cache
from skelight.kernel.maps import fitted_maps
from skelight.runtime.cores import cores

# The widths of the kernels, after each metric's linear map.
_GEODESIC_WIDTH = 22.0  # three quarters of the usual distance between two unrelated objects
_PATCH_WIDTH = 12.0  # one and a half times the distance between two poses of one person
_STRAIGHT_WIDTH = 6.0  # about six times the distance between two samplings of one object
_SIZE_WIDTH = 0.37  # in natural logarithms: a shape twice as large keeps a sixth of its similarity
# The share that geodesics keep in a shape that looks rigid, in case it does bend.
_GEODESIC_SHARE = 0.2
_PATCH_SHARE = 0.25  # in a shape that bends; geodesics have the rest
# Poses of one person differ by a few per cent in similarity, so the gate must not waver on them.
_GATE_SHARPNESS = 4.0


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
    """(q, r) between descriptors `first` (q, 865) and `second` (r, 865).

    It is the sum over four parts of w(x) w(y) k(x, y), where each k is a Gaussian or a Cauchy
    kernel on a linear image of the descriptors, and each shape's weights w have unit length.
    """
    ours, theirs = (_Embedding.of(rows, rigid) for rows in (first, second))
    matrix = _gaussian(ours.geodesic, theirs.geodesic)
    matrix *= np.outer(ours.bends, theirs.bends)
    # Its long tail still ranks shapes that are unlike the people that the metric was fitted on.
    apart = 1 + cdist(ours.patches, theirs.patches, "sqeuclidean")
    matrix += np.outer(ours.local, theirs.local) / apart
    solid = np.outer(ours.rigid, theirs.rigid) + np.outer(ours.filled, theirs.filled)
    matrix += solid * _gaussian(ours.straight, theirs.straight)
    return np.where(matrix > 1 - 1e-12, 1.0, matrix)  # the weights' squares sum to 1 only nearly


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


@dataclass
class _Embedding:
    """S shapes' `geodesic`, `patches` and `straight` vectors, and each part's weights (S,).

    A gate judges by the patches and the straight distances how likely a shape is to bend, to be
    rigid, or to be noise that fills a volume. The weights' squares share out those probabilities.
    """

    geodesic: np.ndarray
    patches: np.ndarray
    straight: np.ndarray
    bends: np.ndarray
    local: np.ndarray
    rigid: np.ndarray
    filled: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, all_rigid: bool) -> Self:
        maps = fitted_maps()
        ends = np.cumsum(
            [len(maps[name]) for name in ("metric", "patch_metric", "straight_metric")]
        )
        geodesic, patches, straight, size = np.split(rows, ends, axis=1)
        logits = np.hstack([patches, straight]) @ maps["gate"][:-1] + maps["gate"][-1]
        bends, rigid, filled = softmax(_GATE_SHARPNESS * logits, axis=1).T
        local = _PATCH_SHARE * bends * (not all_rigid)
        along = ((1 - _PATCH_SHARE) * bends + _GEODESIC_SHARE * rigid) * (not all_rigid)
        sizes = [size / _SIZE_WIDTH] if all_rigid else []
        return cls(
            geodesic @ maps["metric"] / _GEODESIC_WIDTH,
            patches @ maps["patch_metric"] / _PATCH_WIDTH,
            np.hstack([straight @ maps["straight_metric"] / _STRAIGHT_WIDTH, *sizes]),
            *np.sqrt([along, local, (bends + rigid - along - local).clip(0), filled]),
        )


def _gaussian(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.exp(cdist(first, second, "sqeuclidean") / -2)
