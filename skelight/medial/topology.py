"""Removing the loops and pockets that a mesh has and its solid does not.

Where fins meet, triangles that were each chosen well can still enclose a pocket or leave a tunnel.
Both show in the mesh's homology modulo 2. A set of edges or faces is held as the bits of an
integer, so Gaussian elimination is a series of exclusive ors.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from skelight.medial.settings import MeshSettings
from skelight.medial.sweep import sides_of
from skelight.skeleton import Skeleton

_LARGEST_POCKET = 40  # faces; a larger closed surface is taken for a hollow shell
_LONGEST_LOOP = 7  # nodes


class _BoundaryBasis:
    """Faces, and a basis of the loops that bound some set of them."""

    def __init__(self) -> None:
        self.faces: list[Sequence[int]] = []
        self._bits: dict[tuple[int, int], int] = {}
        self._basis: dict[int, tuple[int, int]] = {}

    def fills(self, loop: Sequence[int]) -> bool:
        """Whether a few faces span the loop. A shell's far side must not count for its holes."""
        rim, used = self._reduce(loop)
        return rim == 0 and used.bit_count() < _LARGEST_POCKET

    def add(self, face: Sequence[int]) -> None:
        """Add the face, unless it would close a pocket."""
        rim, used = self._reduce(face)
        if rim:
            self._basis[rim.bit_length()] = rim, used | 1 << len(self.faces)
        if rim or used.bit_count() >= _LARGEST_POCKET:
            self.faces.append(face)

    def _reduce(self, loop: Sequence[int]) -> tuple[int, int]:
        """What stays of a loop after taking away the rims of faces, and those faces."""
        rim = used = 0
        for a, b in zip(loop, [*loop[1:], loop[0]], strict=True):
            rim ^= self._bits.setdefault((min(a, b), max(a, b)), 1 << len(self._bits))
        while row := self._basis.get(rim.bit_length()):
            rim, used = rim ^ row[0], used ^ row[1]
        return rim, used


def repair_topology(
    skeleton: Skeleton,
    misfits: Callable[[np.ndarray], np.ndarray],
    settings: MeshSettings,
) -> Skeleton:
    """Open small pockets, span loops too short to go round anything, and close sampling holes.

    `misfits` says how far triangles are from the votes, where 1 is as far as sampling explains.
    """
    surface = _BoundaryBasis()
    for face in skeleton.faces.tolist():
        surface.add(face)
    distances = np.linalg.norm(skeleton.nodes[:, None] - skeleton.nodes, axis=2)
    uses = np.zeros_like(distances, np.int64)
    np.add.at(uses, tuple(sides_of(skeleton.faces).T), 1)
    uses += uses.T
    thin = _short_loops(skeleton.edges, distances, 2 * np.pi * skeleton.radii)
    open_edges = skeleton.edges[uses[tuple(skeleton.edges.T)] < 2]
    rims = _short_loops(open_edges, distances, np.full(len(distances), np.inf))
    holes = [loop for loop in rims if uses[loop, np.roll(loop, 1)].mean() > 0.5]
    for index, loop in enumerate(thin + holes):
        if surface.fills(loop):
            continue
        hub = int(distances[np.ix_(loop, loop)].sum(axis=1).argmin())
        first, *others = loop[hub:] + loop[:hub]
        fan = [(first, *side) for side in pairwise(others)]
        if index < len(thin) or misfits(np.array(fan)).mean() < settings.hole_misfit:
            for face in fan:
                surface.add(face)
    faces = np.sort(np.array(surface.faces, np.int64).reshape(-1, 3), axis=1)
    edges = np.unique(np.vstack([np.sort(skeleton.edges, axis=1), sides_of(faces)]), axis=0)
    return Skeleton(skeleton.nodes, skeleton.radii, edges, faces)


def _short_loops(
    edges: np.ndarray, distances: np.ndarray, limits: np.ndarray
) -> list[tuple[int, ...]]:
    """Loops with no chord that are within some member's limit of length, shortest first."""
    linked = defaultdict(set)
    for a, b in edges.tolist():
        linked[a].add(b)
        linked[b].add(a)
    lengths, longest = distances.tolist(), limits.tolist()

    def extend(path: tuple[int, ...], length: float) -> Iterator[tuple[float, tuple[int, ...]]]:
        first, last = path[0], path[-1]
        for node in sorted(linked[last]):
            # Each loop is found from the member with the highest limit.
            if (longest[node], node) >= (longest[first], first) or node in path:
                continue
            extent = length + lengths[last][node]
            if extent + lengths[node][first] > longest[first] or linked[node] & set(path[1:-1]):
                continue
            if len(path) > 1 and first in linked[node]:
                if path[1] < node:
                    yield extent + lengths[node][first], (*path, node)
            elif len(path) + 1 < _LONGEST_LOOP:
                yield from extend((*path, node), extent)

    return [loop for _, loop in sorted(found for n in list(linked) for found in extend((n,), 0.0))]
