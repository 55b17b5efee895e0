"""A mesh or a cloud as a graph, for geodesic distances and smoothing."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from skelight.geometry.cleaning import cell_hashes, grid_cells

_NEIGHBOURS = 8
_REGIONS = 127.3  # along the longest side; no whole number, so that few points lie on a border


class Surface:
    """A graph of P nodes and their edges, both ways. Vertices within `weld` are one node.

    Attributes:
        points: (P, 3).
        firsts: (P,) a vertex of each node.
        node_of: (V,) each vertex's node.
        faces: (F, 3) of nodes, or None for a cloud, whose points are linked to their nearest.
        starts: (E,) which with `ends` and `lengths` describe the edges.
    """

    def __init__(
        self, points: np.ndarray, faces: np.ndarray | None, weld: float | None = None
    ) -> None:
        self.firsts = self.node_of = np.arange(len(points))
        if weld is not None:
            hashes = cell_hashes(grid_cells(points - points[0], weld))
            _, firsts, node_of = np.unique(hashes, return_index=True, return_inverse=True)
            order = _by_region(points[firsts])
            self.firsts, self.node_of = firsts[order], order.argsort()[node_of]
        self.points, count = points[self.firsts], len(self.firsts)
        self.faces = None if faces is None else self.node_of[faces]
        if self.faces is None:
            starts = np.arange(count).repeat(_NEIGHBOURS)
            ends = KDTree(self.points).query(self.points, _NEIGHBOURS + 1)[1][:, 1:].ravel()
        else:
            starts, ends = self.faces.ravel(), np.roll(self.faces, 1, axis=1).ravel()
        self.starts, self.ends = links_between(starts, ends, count).nonzero()
        self.lengths = np.linalg.norm(self.points[self.starts] - self.points[self.ends], axis=1)
        self._graph = self._linked(slice(None))

    def components(self, links: np.ndarray | None = None) -> np.ndarray:
        """(P,) each node's connected component, along the edges `links` (E,) or along all."""
        return connected_components(self._graph if links is None else self._linked(links), False)[1]

    def nearest(
        self, sources: np.ndarray, limit: float = np.inf, costs: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Multi-source Dijkstra, with `costs` (E,) in place of the edges' lengths if given.

        Returns each node's geodesic distance (P,) to the nearest of `sources`, and which that is.
        Beyond `limit` they are infinite and negative.
        """
        graph = self._graph if costs is None else self._linked(slice(None), costs)
        found = dijkstra(graph, True, sources, True, limit=limit, min_only=True)
        return found[0], found[2]

    def smoothed(self, values: np.ndarray, where: np.ndarray, rounds: int) -> np.ndarray:
        """Laplacian smoothing of `values` (P,) at the nodes `where` (P,), for some `rounds`."""
        rows, values = np.flatnonzero(where), values.copy()
        links = self._graph[rows]
        links.data[:] = 1
        counts, inner = links.sum(axis=1) + 1, links[:, rows]
        own, from_outside = values[rows], links @ np.where(where, 0, values)
        for _ in range(rounds):
            own = (inner @ own + own + from_outside) / counts
        values[rows] = own
        return values

    def _linked(self, links: np.ndarray | slice, costs: np.ndarray | None = None) -> csr_array:
        pairs, costs = (
            (self.starts[links], self.ends[links]),
            self.lengths if costs is None else costs,
        )
        return csr_array((costs[links], pairs), shape=(len(self.points),) * 2)


def _by_region(points: np.ndarray) -> np.ndarray:
    """An order that keeps neighbours near in memory, which speeds up all work on a large mesh."""
    offsets = points - points.min(axis=0)
    cells = (offsets * (_REGIONS / (offsets.max() or 1))).astype(np.uint8)
    return np.lexsort(cells.T)


def links_between(starts: np.ndarray, ends: np.ndarray, count: int) -> csr_array:
    """(count, count) true for each pair, both ways. Nothing is linked to itself."""
    links = csr_array((starts != ends, (starts, ends)), shape=(count, count))
    return links + links.T


def vertex_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(V, 3), each as long as twice the area of the faces around its vertex."""
    a, b, c = vertices[faces.T]
    normals = np.cross(b - a, c - a).repeat(3, axis=0)
    return np.column_stack([np.bincount(faces.ravel(), axis, len(vertices)) for axis in normals.T])
