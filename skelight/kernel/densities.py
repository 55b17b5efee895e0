"""The paper's geodesic densities (Eq. 5 and 6), and its Eq. 8 between graphs."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from skelight.runtime.jit import compiled

_LEAST_DIVISOR = 1e-3


def geodesic_densities(links: csr_array) -> np.ndarray:
    """(2, N) each vertex's central and orbital density, with a mean of 1.

    The centre has the least eccentricity and the orbit the greatest. A graph in pieces is
    represented by its largest.
    """
    count, pieces = connected_components(links, directed=False)
    if count > 1:
        kept = pieces == np.bincount(pieces).argmax()
        links = links[kept][:, kept]
    eccentricities = _eccentricities(links.indptr, links.indices)
    ends = (
        np.flatnonzero(eccentricities == extreme)
        for extreme in (eccentricities.min(), eccentricities.max())
    )
    densities = np.exp(-np.array([_hops(links.indptr, links.indices, end) for end in ends]))
    return densities / densities.mean(axis=1, keepdims=True)


def dissimilarities(densities: Sequence[np.ndarray]) -> np.ndarray:
    """(G, G) Eq. 8: the Wasserstein-1 distance of the central densities over that of the orbital.

    The divisor is at least 0.001, so graphs with equal densities get 0. It is no kernel.
    """
    central, orbital = (_wasserstein([own[side] for own in densities]) for side in (0, 1))
    return central / np.maximum(orbital, _LEAST_DIVISOR)


def _wasserstein(samples: list[np.ndarray]) -> np.ndarray:
    """Eq. 7 for all pairs. A density has one value per hop, so there are few steps."""
    steps = np.unique(np.concatenate(samples))
    shares = np.array(
        [np.sort(own).searchsorted(steps[:-1], "right") / len(own) for own in samples]
    )
    return np.abs(shares[:, None] - shares) @ np.diff(steps)


@compiled()
def _hops(firsts: np.ndarray, others: np.ndarray, sources: np.ndarray) -> np.ndarray:
    hops, queue = np.full(len(firsts) - 1, -1), np.empty(len(firsts) - 1, np.int64)
    hops[sources], queue[: len(sources)], tail = 0, sources, len(sources)
    for head in range(len(queue)):
        vertex = queue[head]
        for link in range(firsts[vertex], firsts[vertex + 1]):
            if hops[others[link]] < 0:
                hops[others[link]], queue[tail] = hops[vertex] + 1, others[link]
                tail += 1
    return hops


@compiled()
def _eccentricities(firsts: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Exact where least or greatest, and else between those. Each search bounds all the others."""
    low, high = np.zeros(len(firsts) - 1, np.int64), np.full(len(firsts) - 1, len(firsts))
    for turn in range(len(low)):
        undecided = np.flatnonzero((low < high) & ((low <= high.min()) | (high >= low.max())))
        if len(undecided) == 0:
            break
        chosen = undecided[low[undecided].argmin() if turn % 2 else high[undecided].argmax()]
        hops = _hops(firsts, others, np.array([chosen]))
        low = np.maximum(low, np.maximum(hops, hops.max() - hops))
        high = np.minimum(high, hops.max() + hops)
    return low
