"""Distances along a shape, between points that are spread evenly over it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from skelight.core.cloud import Cloud
from skelight.geometry.candidates import candidates
from skelight.geometry.frame import Frame
from skelight.geometry.mesh_sampling import positions_on_surface
from skelight.geometry.nearby import farthest_rows, knn_arrays
from skelight.geometry.surface import Surface, links_between
from skelight.runtime.jit import compiled

POINTS = 2048
_CANDIDATES = 6
_NEIGHBOURS = 12
_WELD = 1e-5


@dataclass
class GeodesicGraph:
    """Normalised `points` (N, 3), the `areas` (N,) that they stand for, and `links` (N, N).

    `scale` leads back to the input's units.
    """

    points: np.ndarray
    areas: np.ndarray
    links: csr_array
    scale: float

    @classmethod
    def over(cls, cloud: Cloud) -> GeodesicGraph:
        """The graph of 2,048 farthest-point samples. A mesh tells which of them only touch."""
        if cloud.faces is None:
            points, frame, *_ = candidates(cloud, POINTS)
            points = points.astype(float)
            return cls.linking(points[farthest_rows(points, POINTS)], frame.scale)
        points, frame, corners = _on_mesh(cloud.points, cloud.faces)
        surface = Surface(cloud.points, cloud.faces, _WELD * frame.scale)
        return cls.linking(points, frame.scale, partial(_along_the_mesh, surface, corners))

    @classmethod
    def linking(
        cls,
        points: np.ndarray,
        scale: float = 1.0,
        joined: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> GeodesicGraph:
        """The k-nearest-neighbour graph of `points` (N, 3), with its components bridged.

        `joined` takes the links' two ends, each (E,), and says which of the links to keep.
        """
        distances, neighbours = knn_arrays(points, _NEIGHBOURS + 1)
        starts, ends = np.arange(len(points)).repeat(neighbours.shape[1]), neighbours.ravel()
        kept = joined(starts, ends) if joined else np.ones(len(starts), bool)
        areas = np.pi * distances[:, -1] ** 2 / kept.reshape(neighbours.shape).sum(axis=1)
        return cls(points, areas, _bridged(points, starts[kept], ends[kept]), scale)

    def distances(self, sources: np.ndarray) -> np.ndarray:
        """(S, N) the geodesic distances from the points `sources` (S,)."""
        return _shortest_paths(self.links.indptr, self.links.indices, self.links.data, sources)


def _on_mesh(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, Frame, np.ndarray]:
    """Points, their frame, and the nearest corner of each one's face."""
    chosen, shares = positions_on_surface(
        vertices, faces, _CANDIDATES * POINTS, np.random.default_rng(0)
    )
    points = (shares[:, None] @ vertices[faces[chosen]])[:, 0]
    frame = Frame.around(points)
    points = frame.normalise(points)
    rows = farthest_rows(points, POINTS)
    return points[rows], frame, faces[chosen[rows], shares[rows].argmax(axis=1)]


def _along_the_mesh(
    surface: Surface, corners: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """(E,) false for links between parts that only touch, such as a hand and the hip under it.

    Those are in one component of the mesh, but over three geodesic Voronoi cells apart.
    """
    seeds, cell_of = np.unique(surface.node_of[corners], return_inverse=True)
    nearest = surface.nearest(seeds)[1]
    borders = nearest[surface.starts] != nearest[surface.ends]
    pairs = tuple(
        seeds.searchsorted(nearest[side[borders]]) for side in (surface.starts, surface.ends)
    )
    adjacent = csr_array((np.ones(borders.sum(), bool), pairs), shape=(len(seeds),) * 2)
    adjacent = adjacent + eye_array(len(seeds), dtype=bool)
    components, a, b = connected_components(adjacent)[1], cell_of[starts], cell_of[ends]
    return (adjacent @ adjacent @ adjacent).toarray()[a, b] | (components[a] != components[b])


def _bridged(points: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> csr_array:
    """(N, N) the links' lengths, both ways, with the shortest links that join all components."""
    while True:
        links = links_between(starts, ends, len(points))
        count, components = connected_components(links, directed=False)
        if count == 1:
            starts, ends = links.nonzero()
            lengths = np.linalg.norm(points[starts] - points[ends], axis=1)
            return csr_array((lengths.astype(np.float32), (starts, ends)), shape=links.shape)
        for component in range(count):
            inside, outside = (
                np.flatnonzero(components == component),
                np.flatnonzero(components != component),
            )
            distances, nearest = KDTree(points[inside]).query(points[outside])
            starts, ends = (
                np.append(starts, inside[nearest[distances.argmin()]]),
                np.append(ends, outside[distances.argmin()]),
            )


@compiled()
def _shortest_paths(
    indptr: np.ndarray, indices: np.ndarray, lengths: np.ndarray, sources: np.ndarray
) -> np.ndarray:
    """(S, N) by Bellman-Ford with a queue, on a CSR graph. On even links that beats Dijkstra."""
    count = len(indptr) - 1
    found = np.full((len(sources), count), np.float32(np.inf))
    queue, queued = np.empty(count + 1, np.uint32), np.zeros(count, np.bool_)
    for row, source in enumerate(sources):
        reached, head, tail = found[row], 0, 1
        reached[source], queue[0] = 0, source
        while head != tail:
            point = queue[head]
            head, queued[point] = 0 if head == count else head + 1, False
            distance = reached[point]
            for link in range(np.uint32(indptr[point]), np.uint32(indptr[point + 1])):
                other = np.uint32(indices[link])
                if distance + lengths[link] < reached[other]:
                    reached[other] = distance + lengths[link]
                    if not queued[other]:
                        queue[tail], queued[other] = other, True
                        tail = 0 if tail == count else tail + 1
    return found
