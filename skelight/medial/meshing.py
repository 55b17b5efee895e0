"""From a ball per point to a mesh of curves and sheets."""

import numpy as np
from scipy.sparse.csgraph import shortest_path

from skelight.geometry.neighbours import knn_arrays, local_spacing
from skelight.medial.cells import divide
from skelight.medial.links import edges_of
from skelight.medial.sweep import sides_of
from skelight.medial.votes import Votes
from skelight.skeleton import Skeleton

_PROBES = np.array([(i, j, 6 - i - j) for i in range(1, 6) for j in range(1, 6 - i)]) / 6
_SHEET_GAP = 0.75
_RADIUS_GAP = 0.15
_SLIVER = 0.15
_FOLD = np.cos(np.radians(40))
_DETOUR = 2.0
_FAR_DETOUR = 5.0


def mesh_balls(points: np.ndarray, votes: Votes, count: int) -> tuple[Skeleton, np.ndarray]:
    """A skeleton of `count` nodes, and each point's node."""
    spacing = local_spacing(points)
    cells = divide(points, votes, spacing, count)
    balls = cells.balls
    centres = np.ascontiguousarray(votes.balls[:, :3])
    owned = np.bincount(cells.owner, minlength=len(balls))
    allowed = _SHEET_GAP * np.bincount(cells.owner, spacing) / owned
    allowed = np.maximum(allowed, _RADIUS_GAP * balls[:, 3])

    def gaps(simplices: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """How far each simplex is from the votes, where 1 is as far as sampling explains."""
        places = (probes @ balls[simplices, :3]).reshape(-1, 3)
        if not len(places):
            return np.empty(0)
        distances = knn_arrays(centres, 1, places)[0].reshape(len(simplices), -1)
        return distances.mean(axis=1) / allowed[simplices].mean(axis=1)

    sheets = _Sheets(balls[:, :3])
    linked = cells.touch.copy()
    for _ in range(2):
        candidates = _corners(linked)
        candidates = candidates[~_slivers(balls, candidates)]
        candidates = candidates[gaps(candidates, _PROBES) < 1]
        sheets.grow(candidates)
        linked[tuple(sides_of(sheets.faces).T)] = True
        linked |= linked.T
    faces = _without_lone(sheets.faces)
    touching = edges_of(cells.touch)
    along = np.linspace([0.8, 0.2], [0.2, 0.8], 4)
    edges = _with_needed_edges(balls[:, :3], faces, touching, gaps(touching, along) < 1)
    return _subdivided(Skeleton(balls[:, :3], balls[:, 3], edges, faces), count), cells.owner


def _corners(linked: np.ndarray) -> np.ndarray:
    """(T, 3) the ascending triples in which one node is linked to both others."""
    pairs = np.argwhere(linked)
    pair, third = np.nonzero(linked[pairs[:, 0]] & (np.arange(len(linked)) > pairs[:, 1:]))
    return np.unique(np.sort(np.column_stack([pairs[pair], third]), axis=1), axis=0)


def _slivers(balls: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    corners = balls[triangles, :3]
    sides = corners - np.roll(corners, 1, axis=1)
    longest = np.linalg.norm(sides, axis=2).max(axis=1)
    height = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / (longest + 1e-12)
    return height <= np.maximum(_SLIVER * longest, 0.2 * balls[triangles, 3].mean(axis=1))


class _Sheets:
    """Triangles taken smallest first, unless they would overlap one already taken."""

    def __init__(self, nodes: np.ndarray) -> None:
        self.nodes = nodes
        self.faces = np.empty((0, 3), np.int64)

    def grow(self, candidates: np.ndarray) -> None:
        corners = self.nodes[candidates]
        sizes = np.square(corners - np.roll(corners, 1, axis=1)).sum(axis=(1, 2))
        ordered = np.concatenate([self.faces, candidates[np.argsort(sizes, kind="stable")]])
        self.faces = ordered[_first_come(np.ascontiguousarray(self.nodes), ordered)]


from numba import njit


@njit(cache=True, nogil=True)
def _first_come(nodes: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    taken = np.zeros(len(triangles), np.bool_)
    for new in range(len(triangles)):
        taken[new] = True
        for old in range(new):
            if taken[old] and _overlap(nodes, triangles[new], triangles[old]):
                taken[new] = False
                break
    return taken


@njit(cache=True, nogil=True)
def _overlap(nodes: np.ndarray, new: np.ndarray, old: np.ndarray) -> bool:
    """Whether two triangles that share a corner lie in about one plane and cover the same angle."""
    for i in range(3):
        for j in range(3):
            if new[i] == old[j]:
                hub = nodes[new[i]]
                a, b = nodes[new[i - 1]] - hub, nodes[new[i - 2]] - hub
                c, d = nodes[old[j - 1]] - hub, nodes[old[j - 2]] - hub
                normal, other = np.cross(a, b), np.cross(c, d)
                agreement = (normal * other).sum()
                agreement /= np.sqrt((normal * normal).sum() * (other * other).sum())
                if abs(agreement) < _FOLD:
                    return False
                x = a / np.sqrt((a * a).sum())
                y = np.cross(normal, x) / np.sqrt((normal * normal).sum())
                span = np.arctan2((b * y).sum(), (b * x).sum())
                if agreement < 0:
                    c, d = d, c
                start = np.arctan2((c * y).sum(), (c * x).sum())
                width = (np.arctan2((d * y).sum(), (d * x).sum()) - start) % (2 * np.pi)
                for turn in (0.0, -2 * np.pi):
                    if min(span, start + turn + width) - max(0.0, start + turn) > 0.1:
                        return True
                return False
    return False


def _without_lone(faces: np.ndarray) -> np.ndarray:
    """A triangle that shares no side is a fork or a bend of curves, not a sheet."""
    _, side, uses = np.unique(sides_of(faces), axis=0, return_inverse=True, return_counts=True)
    return faces[(uses[side].reshape(-1, 3) > 1).any(axis=1)]


def _with_needed_edges(
    nodes: np.ndarray, faces: np.ndarray, touching: np.ndarray, solid: np.ndarray
) -> np.ndarray:
    """The faces' sides, and each link between touching cells that saves a real detour."""
    edges = np.unique(sides_of(faces), axis=0)
    straight = np.linalg.norm(nodes[:, None] - nodes, axis=2) + 1e-9
    known = np.zeros_like(straight)
    known[tuple(edges.T)] = straight[tuple(edges.T)]
    around = shortest_path(known, "D", directed=False)
    added = []
    for link in np.lexsort([straight[tuple(touching.T)], ~solid]):
        a, b = touching[link]
        if around[a, b] > (_DETOUR if solid[link] else _FAR_DETOUR) * straight[a, b]:
            added.append((a, b))
            through = around[:, a, None] + straight[a, b] + around[b]
            around = np.minimum(around, np.minimum(through, through.T))
    return np.concatenate([edges, np.array(added, np.int64).reshape(-1, 2)])


def _subdivided(skeleton: Skeleton, count: int) -> Skeleton:
    """Halve the longest edges, with their faces, until there are `count` nodes."""
    balls, edges, faces = skeleton.balls, skeleton.edges, skeleton.faces
    if not len(edges) and len(balls) < count:  # a ball's whole axis is one point
        balls, edges = np.vstack([balls, balls[0]]), np.array([[0, len(balls)]])
    while (middle := len(balls)) < count:
        longest = np.square(balls[edges[:, 0], :3] - balls[edges[:, 1], :3]).sum(axis=1).argmax()
        a, b = edges[longest]
        split = ((faces == a) | (faces == b)).sum(axis=1) == 2
        tops = faces[split].sum(axis=1) - a - b
        halves = np.array([(end, top, middle) for top in tops for end in (a, b)], np.int64)
        faces = np.vstack([faces[~split], halves.reshape(-1, 3)])
        edges = np.vstack([np.delete(edges, longest, 0), [(n, middle) for n in (a, b, *tops)]])
        balls = np.vstack([balls, (balls[a] + balls[b]) / 2])
    return Skeleton(balls[:, :3], balls[:, 3], edges, np.sort(faces, axis=1))
