"""Fluid Communities (Parés et al. 2017), and the paper's matrix between them."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from skelight.kernel.complexes import Complex, one_skeleton
from skelight.kernel.densities import dissimilarities, geodesic_densities
from skelight.runtime.jit import compiled

_MOST_ROUNDS = 100
_TIE = 1e-4


def community_matrix(
    points: np.ndarray, kind: Complex = "alpha", count: int = 10, seed: int = 0
) -> np.ndarray:
    """(count, count) Eq. 8 between the communities of a cloud in the unit sphere (section 3.3)."""
    links = one_skeleton(points, kind).links
    members = fluid_communities(links, count, seed)
    order = members.argsort(kind="stable")
    links, bounds = links[order][:, order], np.append(0, np.cumsum(np.bincount(members)))
    found = dissimilarities([geodesic_densities(links[a:b, a:b]) for a, b in pairwise(bounds)])
    return np.pad(found, (0, count - len(found)))


def fluid_communities(links: csr_array, count: int, seed: int) -> np.ndarray:
    """(N,) each vertex's community, in a connected graph. None is empty."""
    return _propagate_labels(
        links.indptr, links.indices, min(count, links.shape[0]), np.random.default_rng(seed)
    )


@compiled()
def _propagate_labels(
    indptr: np.ndarray, indices: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Asynchronous label propagation on a graph in CSR form. Returns (N,) communities.

    Each vertex adds 1 / (its community's size) to that community's density. In random order,
    each joins the community with the highest density over itself and its neighbours.
    """
    order, members = rng.permutation(len(indptr) - 1), np.full(len(indptr) - 1, -1)
    members[order[:count]] = np.arange(count)
    sizes, densities, rounds, changed = np.ones(count), np.zeros(count), 0, True
    while (changed and rounds < _MOST_ROUNDS) or members.min() < 0:
        changed, rounds = False, rounds + 1
        rng.shuffle(order)
        for vertex in order:
            own = members[vertex]
            densities[:] = 0
            for link in range(indptr[vertex] - 1, indptr[vertex + 1]):
                community = own if link < indptr[vertex] else members[indices[link]]
                if community >= 0:
                    densities[community] += 1 / sizes[community]
            highest = densities.max()
            if highest == 0 or (own >= 0 and densities[own] > highest - _TIE):
                continue
            best = np.flatnonzero((densities > highest - _TIE) & (densities > 0))
            members[vertex], changed = best[int(rng.random() * len(best))], True
            sizes[members[vertex]] += 1
            if own >= 0:
                sizes[own] -= 1
    return members
