"""Distances along a leaf's surface, and the neck at which two leaves touch."""

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components, dijkstra, laplacian, minimum_spanning_tree
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from skelight.errors import SkelightError

_MOST_VERTICES = 1200
_NEIGHBOURS = 10


class LeafSurface:
    """A connected graph on a sample of `points` (N, 3): nearest neighbours, and bridges."""

    def __init__(self, points: np.ndarray) -> None:
        rows = np.random.default_rng(0).permutation(len(points))[:_MOST_VERTICES]
        self._vertices = np.unique(points[rows], axis=0)
        self._finder = KDTree(self._vertices)
        self._vertex_of = self._finder.query(points)[1]
        count = len(self._vertices)
        lengths, others = self._finder.query(
            self._vertices, [*range(1, min(_NEIGHBOURS, count) + 1)]
        )
        starts = np.arange(0, others.size + 1, others.shape[1])
        graph = csr_array((lengths.ravel(), others.ravel(), starts), (count, count))
        graph = graph.maximum(graph.T)
        if connected_components(graph)[0] > 1:
            tree = minimum_spanning_tree(csr_array(cdist(self._vertices, self._vertices)))
            graph = graph.maximum(tree + tree.T)
        self._lengths = graph

    def distances_from(self, position: np.ndarray) -> np.ndarray:
        """(N,) geodesic distances from the point nearest to `position` (3,)."""
        distances = dijkstra(self._lengths, indices=self._finder.query(position)[1])
        return distances[self._vertex_of]

    def divide(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(N,) true for the points on the side of `second`, false for those on that of `first`.

        A current flows between the two positions, as in the random walker (Grady 2006). Of the
        level sets of its potential, the one with the least normalised cut divides them.
        """
        source, sink = self._finder.query([first, second])[1]
        if source == sink:
            raise SkelightError("the two positions must lie apart, one on each leaf")
        weights = self._lengths.copy()
        weights.data = 1 / (1 + (weights.data / np.median(weights.data)) ** 4)
        count = weights.shape[0]
        current = np.zeros(count)
        current[[source, sink]] = -1, 1
        system = laplacian(weights) + 1e-12 * eye_array(count)  # a potential has no natural zero
        ranks = np.argsort(np.argsort(spsolve(system.tocsc(), current), kind="stable"))
        links = weights.tocoo()
        starts, ends = ranks[links.row], ranks[links.col]
        cuts = np.cumsum(np.bincount(starts, links.data * np.sign(ends - starts), count))[:-1]
        sizes = np.arange(1, count)
        return (ranks > (cuts / (sizes * (count - sizes))).argmin())[self._vertex_of]
