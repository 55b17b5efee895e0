"""From a ball per point to a mesh of curves and sheets."""

from functools import partial

import numpy as np
from scipy.sparse.csgraph import shortest_path

from skelight.geometry.nearby import knn_arrays
from skelight.geometry.vectors import side_vectors, unit
from skelight.medial.cells import divide
from skelight.medial.links import edges_of
from skelight.medial.sheets import triangulate_sheets
from skelight.medial.sweep import inner_points, sides_of
from skelight.medial.topology import tidied
from skelight.medial.votes import Votes
from skelight.skeleton import Skeleton

_FACE_PROBES = inner_points(corners=3, parts=6)
_EDGE_PROBES = np.linspace([0.8, 0.2], [0.2, 0.8], 4)
# How far from the nearest vote a place on the skeleton may be, on average.
_GAP_IN_SPACINGS = 0.6
_GAP_IN_RADII = 0.15
_SAG = 0.07  # of a triangle's longest side
# How many times longer the way round must be, for an edge on the votes and for one off them.
_DETOUR = 2.0
_FAR_DETOUR = 5.0


def mesh_balls(points: np.ndarray, votes: Votes, count: int) -> tuple[Skeleton, np.ndarray]:
    """A skeleton of at most `count` nodes, and each point's node."""
    cells = divide(points, votes, count)
    balls, centres = cells.balls, np.ascontiguousarray(votes.balls[:, :3])
    cell_spacing = np.bincount(cells.owner, votes.spacing) / np.bincount(cells.owner)
    allowed = np.maximum(_GAP_IN_SPACINGS * cell_spacing, _GAP_IN_RADII * balls[:, 3])

    def gaps(probes: np.ndarray, simplices: np.ndarray) -> np.ndarray:
        corners = balls[simplices, :3]
        places = probes @ corners
        nearest = knn_arrays(centres, 1, places.reshape(-1, 3))[1]
        offsets = centres[nearest].reshape(places.shape) - places
        if simplices.shape[1] == 3:
            offsets = _less_sag(offsets, corners)
        return np.linalg.norm(offsets, axis=2).mean(axis=1) / allowed[simplices].min(axis=1)

    face_gaps = partial(gaps, _FACE_PROBES)
    faces = triangulate_sheets(balls, cells.touch, face_gaps)
    touching = edges_of(cells.touch)
    edges = _with_needed_edges(balls, faces, touching, gaps(_EDGE_PROBES, touching))
    return tidied(Skeleton(balls[:, :3], balls[:, 3], edges, faces), face_gaps), cells.owner


def _less_sag(offsets: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Offsets (T, P, 3) from flat triangles, less what a curved sheet explains."""
    sides = side_vectors(corners)
    normals = unit(np.cross(sides[:, 0], sides[:, 1]))[:, None]
    sag = _SAG * np.linalg.norm(sides, axis=2).max(axis=1, keepdims=True)
    return offsets - np.clip(np.vecdot(offsets, normals), -sag, sag)[..., None] * normals


def _with_needed_edges(
    balls: np.ndarray, faces: np.ndarray, touching: np.ndarray, gaps: np.ndarray
) -> np.ndarray:
    """The faces' sides, and each link between touching cells that saves a real detour."""
    edges = np.unique(sides_of(faces), axis=0)
    straight = np.linalg.norm(balls[:, None, :3] - balls[:, :3], axis=2) + 1e-6
    known = np.zeros_like(straight)
    known[tuple(edges.T)] = straight[tuple(edges.T)]
    around = shortest_path(known, "D", directed=False)
    added = []
    for link in np.argsort(straight[tuple(touching.T)] * (0.5 + gaps), kind="stable"):
        a, b = touching[link]
        detour = (_DETOUR if gaps[link] < 1 else _FAR_DETOUR) * straight[a, b]
        # No real loop is shorter than the girth of its own tube.
        girth = 2 * np.pi * max(balls[a, 3], balls[b, 3])
        if around[a, b] > max(detour, girth):
            added.append((a, b))
            through = around[:, a, None] + straight[a, b] + around[b]
            around = np.minimum(around, np.minimum(through, through.T))
    return np.concatenate([edges, np.array(added, np.int64).reshape(-1, 2)])
