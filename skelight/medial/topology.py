"""Removing the loops and pockets that a mesh has and its solid does not.

Where fins meet, triangles that were each chosen well can still enclose a pocket or leave a tunnel.
Both show in linear algebra modulo 2, with a set of edges or faces held as the bits of an integer.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from skelight.medial.sweep import sides_of
from skelight.skeleton import Skeleton

_LARGEST_POCKET = 40  # faces; a larger closed surface is taken for a hollow shell
_LONGEST_LOOP = 7
_HOLE_GAP = 1.8  # random sampling leaves bare patches, so a hole needs strong evidence


class _Surface:
    """Faces, and a basis of the loops that they fill."""

    def __init__(self) -> None:
        self.faces: list[Sequence[int]] = []
        self._bits: dict[tuple[int, int], int] = {}
        self._basis: dict[int, tuple[int, int]] = {}

    def fills(self, loop: Sequence[int]) -> bool:
        """The far side of a shell does not count, or its last hole would stay open."""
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


def tidied(skeleton: Skeleton, gaps: Callable[[np.ndarray], np.ndarray]) -> Skeleton:
    """Open small pockets, span loops too short to go round anything, and patch chance holes.

    `gaps` says how far triangles are from the votes, where 1 is as far as sampling explains.
    """
    surface = _Surface()
    for face in skeleton.faces.tolist():
        surface.add(face)
    apart = np.linalg.norm(skeleton.nodes[:, None] - skeleton.nodes, axis=2)
    uses = np.zeros_like(apart, np.int64)
    np.add.at(uses, tuple(sides_of(skeleton.faces).T), 1)
    uses += uses.T
    thin = _short_loops(skeleton.edges, apart, 2 * np.pi * skeleton.radii)
    open_edges = skeleton.edges[uses[tuple(skeleton.edges.T)] < 2]
    rims = _short_loops(open_edges, apart, np.full(len(apart), np.inf))
    holes = [loop for loop in rims if uses[loop, np.roll(loop, 1)].mean() > 0.5]
    for place, loop in enumerate(thin + holes):
        if surface.fills(loop):
            continue
        hub = int(apart[np.ix_(loop, loop)].sum(axis=1).argmin())
        first, *others = loop[hub:] + loop[:hub]
        fan = [(first, *side) for side in pairwise(others)]
        if place < len(thin) or gaps(np.array(fan)).mean() < _HOLE_GAP:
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
    apart, longest = distances.tolist(), limits.tolist()

    def extend(path: tuple[int, ...], length: float) -> Iterator[tuple[float, tuple[int, ...]]]:
        first, last = path[0], path[-1]
        for node in sorted(linked[last]):
            # Each loop is found from the member with the highest limit.
            if (longest[node], node) >= (longest[first], first) or node in path:
                continue
            reach = length + apart[last][node]
            if reach + apart[node][first] > longest[first] or linked[node] & set(path[1:-1]):
                continue
            if len(path) > 1 and first in linked[node]:
                if path[1] < node:
                    yield reach + apart[node][first], (*path, node)
            elif len(path) + 1 < _LONGEST_LOOP:
                yield from extend((*path, node), reach)

    return [loop for _, loop in sorted(found for n in list(linked) for found in extend((n,), 0.0))]
