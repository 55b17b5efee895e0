"""The paper's geodesic densities (Eq. 5 and 6), and its Eq. 8 between graphs."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from skelight.runtime.jit import compiled

_LEAST_DIVISOR = 1e-3


def geodesic_densities(links: csr_array) -> np.ndarray:
    """(2, N) each vertex's central and orbital density, with a mean of 1.

    The centre has the least eccentricity and the orbit the greatest. A disconnected graph is
    represented by its largest component.
    """
    count, components = connected_components(links, directed=False)
    if count > 1:
        kept = components == np.bincount(components).argmax()
        links = links[kept][:, kept]
    eccentricities = _eccentricities(links.indptr, links.indices)
    extremes = (
        np.flatnonzero(eccentricities == extreme)
        for extreme in (eccentricities.min(), eccentricities.max())
    )
    densities = np.exp(
        -np.array([_hop_distances(links.indptr, links.indices, sources) for sources in extremes])
    )
    return densities / densities.mean(axis=1, keepdims=True)


def dissimilarities(densities: Sequence[np.ndarray]) -> np.ndarray:
    """(G, G) Eq. 8: the Wasserstein-1 distance of the central densities over that of the orbital.

    The divisor is at least 0.001, so graphs with equal densities get 0. It is no kernel.
    """
    central, orbital = (_wasserstein([own[side] for own in densities]) for side in (0, 1))
    return central / np.maximum(orbital, _LEAST_DIVISOR)


def _wasserstein(samples: list[np.ndarray]) -> np.ndarray:
    """(G, G) Eq. 7, as the area between empirical distribution functions.

    A density takes one value per hop, so those functions have few steps.
    """
    steps = np.unique(np.concatenate(samples))
    shares = np.array(
        [np.sort(own).searchsorted(steps[:-1], "right") / len(own) for own in samples]
    )
    return np.abs(shares[:, None] - shares) @ np.diff(steps)


@compiled()
def _hop_distances(indptr: np.ndarray, indices: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """(N,) the fewest edges to any of `sources`, by breadth-first search of a connected graph."""
    hops, queue = np.full(len(indptr) - 1, -1), np.empty(len(indptr) - 1, np.int64)
    hops[sources], queue[: len(sources)], tail = 0, sources, len(sources)
    for head in range(len(queue)):
        vertex = queue[head]
        for link in range(indptr[vertex], indptr[vertex + 1]):
            if hops[indices[link]] < 0:
                hops[indices[link]], queue[tail] = hops[vertex] + 1, indices[link]
                tail += 1
    return hops


@compiled()
def _eccentricities(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """(N,) eccentricities, which are exact only for the vertices with the least or the greatest.

    Each breadth-first search bounds every other vertex's eccentricity by the triangle inequality,
    so few searches are needed.
    """
    low, high = np.zeros(len(indptr) - 1, np.int64), np.full(len(indptr) - 1, len(indptr))
    for search in range(len(low)):
        undecided = np.flatnonzero((low < high) & ((low <= high.min()) | (high >= low.max())))
        if len(undecided) == 0:
            break
        chosen = undecided[low[undecided].argmin() if search % 2 else high[undecided].argmax()]
        hops = _hop_distances(indptr, indices, np.array([chosen]))
        low = np.maximum(low, np.maximum(hops, hops.max() - hops))
        high = np.minimum(high, hops.max() + hops)
    return low
