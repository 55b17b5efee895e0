"""Cutting a mesh where a scan has fused limbs together, and closing both sides of the cut."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array


@dataclass
class Caps:
    """Triangles that close cuts.

    Attributes:
        faces: (C, 3) of vertices on the cuts.
        corners: (C, 3) for each of those a corner of the mesh's own faces, as 3 * face + slot,
            from which it can take its colour.
    """

    faces: np.ndarray
    corners: np.ndarray


def separate(
    faces: np.ndarray, contacts: np.ndarray, ranks: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Copy vertices so that no face has one of the `contacts` (E, 2) as an edge.

    Such a face goes with its corner of the highest of `ranks` (V,). The corners in contact with
    that one are replaced by copies, one for each of `groups` (V,) that takes a vertex over.

    Returns:
        The new faces (F, 3); and for each of the old and new vertices the one whose position it
        has, and the one on whose side it lies.
    """
    count, faces = len(ranks), faces.copy()
    touches = csr_array((np.ones(len(contacts), bool), tuple(contacts.T)), shape=(count, count))
    rows = np.flatnonzero(np.isin(faces, contacts).sum(axis=1) > 1)
    own = faces[rows]
    pairs = np.broadcast_arrays(own[:, :, None], own[:, None])
    is_contact = (touches + touches.T)[pairs[0].ravel(), pairs[1].ravel()].reshape(-1, 3, 3)
    keepers = np.where(is_contact.any(axis=2), ranks[own], -1).argmax(axis=1)
    face, slot = is_contact[np.arange(len(rows)), keepers].nonzero()
    copied, sides = own[face, slot], own[face, keepers[face]]
    keys = copied * (groups.max() + 1) + groups[sides]
    _, firsts, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    faces[rows[face], slot] = count + copy_of
    return faces, np.r_[:count, copied[firsts]], np.r_[:count, sides[firsts]]


def close_cuts(
    points: np.ndarray, faces: np.ndarray, originals: np.ndarray, removed: np.ndarray
) -> Caps:
    """Cap the holes that `separate`, or removing the faces `removed` (R, 3), left in a mesh.

    `originals` (V,) is the vertex that each of `points` (V, 3) is a copy of. A cut that ends, as
    in an armpit, leaves one hole with two tips; a chord between them divides it into the two
    sides' own. Holes that the mesh had before stay open.
    """
    count, starts, ends = len(points), faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    keys = _edge_keys(starts, ends, count)
    edges, firsts, uses = np.unique(keys, return_index=True, return_counts=True)
    rim = firsts[(uses == 1) & (starts[firsts] != ends[firsts])]
    before = _edge_keys(originals[starts[rim]], originals[ends[rim]], count)
    _, twin_of, twins = np.unique(before, return_inverse=True, return_counts=True)
    gone = _edge_keys(removed.ravel(), np.roll(removed, -1, axis=1).ravel(), count)
    is_new = (twins[twin_of] > 1) | np.isin(before, gone)
    lengths = np.linalg.norm(points[starts[rim]] - points[ends[rim]], axis=1)
    on_rim = np.isin(np.arange(count), starts[rim])
    taken = set(edges[on_rim[edges // count] & on_rim[edges % count]].tolist())
    corners = [np.empty((0, 3), int)]
    for loop in _loops(starts[rim], ends[rim]):
        is_tip = originals[ends[rim[loop]]] == originals[starts[rim[np.roll(loop, 1)]]]
        tips = np.flatnonzero(is_tip)
        runs = np.split(np.roll(loop, -tips[0]), tips[1:] - tips[0]) if len(tips) > 1 else [loop]
        for run, following in zip(runs, [*runs[1:], runs[0]], strict=True):
            if lengths[run] @ is_new[run] > lengths[run].sum() / 2:
                outline = rim[np.append(run, following[0]) if len(runs) > 1 else run][::-1]
                corners.append(outline[_clip_ears(points, starts[outline], taken)])
    return Caps(starts[np.vstack(corners)], np.vstack(corners))


def _edge_keys(starts: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    return np.minimum(starts, ends).astype(np.int64) * count + np.maximum(starts, ends)


def _loops(starts: np.ndarray, ends: np.ndarray) -> Iterator[np.ndarray]:
    """Chain half-edges end to start, and yield the rows of each simple loop."""
    leaving = defaultdict(list)
    for row, start in enumerate(starts.tolist()):
        leaving[start].append(row)
    for vertex in list(leaving):
        path, step_of = list[int](), dict[int, int]()
        while leaving[vertex]:
            step_of[vertex] = len(path)
            path.append(leaving[vertex].pop())
            if (vertex := int(ends[path[-1]])) in step_of:
                path, loop = path[: step_of[vertex]], np.array(path[step_of[vertex] :])
                for start in starts[loop].tolist():
                    del step_of[start]
                yield loop


def _clip_ears(points: np.ndarray, outline: np.ndarray, taken: set[int]) -> np.ndarray:
    """Triangulate a polygon in space by always clipping the ear with the shortest diagonal.

    `outline` (K,) are its vertices, and `taken` the keys of the mesh's edges, which a diagonal
    repeats only as a last resort. Returns (K - 2, 3) rows of `outline`.
    """
    size, corners = len(outline), points[outline]
    previous, following = (np.roll(np.arange(size), step).tolist() for step in (1, -1))

    def ear(middle: int) -> tuple[bool, float, int, int, int]:
        first, last = previous[middle], following[middle]
        is_taken = int(_edge_keys(outline[first], outline[last], len(points))) in taken
        return is_taken, float(((corners[first] - corners[last]) ** 2).sum()), first, middle, last

    ears, triangles = sorted(map(ear, range(size))), list[tuple[int, int, int]]()
    while len(triangles) < size - 2:
        *_, first, middle, last = heapq.heappop(ears)
        if following[first] == middle and following[middle] == last:
            triangles.append((first, middle, last))
            following[first], previous[last], following[middle] = last, first, -1
            heapq.heappush(ears, ear(first))
            heapq.heappush(ears, ear(last))
    return np.array(triangles, int).reshape(-1, 3)
