"""From a ball per point to a mesh of curves and sheets."""

from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path

from skelight.geometry.nearby import knn_arrays
from skelight.geometry.vectors import side_vectors, unit
from skelight.medial.cells import GeodesicCells, farthest_point_cells
from skelight.medial.links import edges_of
from skelight.medial.settings import MeshSettings
from skelight.medial.sheets import triangulate_sheets
from skelight.medial.sweep import inner_points, sides_of
from skelight.medial.topology import repair_topology
from skelight.medial.votes import BallVotes
from skelight.skeleton import Skeleton

# Barycentric weights of the positions at which a face or an edge is compared with the votes.
_FACE_PROBES = inner_points(corners=3, parts=6)
_EDGE_PROBES = np.linspace([0.8, 0.2], [0.2, 0.8], 4)


def mesh_balls(
    points: np.ndarray, votes: BallVotes, count: int, settings: MeshSettings
) -> tuple[Skeleton, np.ndarray]:
    """A skeleton of at most `count` nodes for `points` (N, 3), and each point's node (N,).

    It is the dual of the nodes' geodesic Voronoi cells, kept only where it lies on the votes. A
    simplex's *misfit* is its mean distance from them, where 1 is as far as sampling explains.
    """
    cells = farthest_point_cells(points, votes, count, settings)
    balls, centres = cells.balls, np.ascontiguousarray(votes.balls[:, :3])
    cell_spacing = np.bincount(cells.owner, votes.spacing) / np.bincount(cells.owner)
    tolerances = np.maximum(
        settings.tolerance_in_spacings * cell_spacing, settings.tolerance_in_radii * balls[:, 3]
    )

    def misfits(probes: np.ndarray, simplices: np.ndarray) -> np.ndarray:
        corners = balls[simplices, :3]
        positions = probes @ corners
        nearest = knn_arrays(centres, 1, positions.reshape(-1, 3))[1]
        offsets = centres[nearest].reshape(positions.shape) - positions
        if simplices.shape[1] == 3:
            offsets = _subtract_sag(offsets, corners, settings.sag)
        return np.linalg.norm(offsets, axis=2).mean(axis=1) / tolerances[simplices].min(axis=1)

    face_misfits = partial(misfits, _FACE_PROBES)
    faces = triangulate_sheets(balls, cells.adjacent, face_misfits, settings)
    candidates = edges_of(cells.adjacent | _bridges(cells, votes, settings))
    edges = _spanner_edges(balls, faces, candidates, misfits(_EDGE_PROBES, candidates), settings)
    mesh = Skeleton(balls[:, :3], balls[:, 3], edges, faces)
    return repair_topology(mesh, face_misfits, settings), cells.owner


def _bridges(cells: GeodesicCells, votes: BallVotes, settings: MeshSettings) -> np.ndarray:
    """(M, M) links from each tip to another piece just ahead, over a gap that sampling left."""
    pieces, bridges = connected_components(cells.adjacent)[1], np.zeros_like(cells.adjacent)
    ahead = np.cos(np.radians(settings.gap_angle))
    for tip, ball in enumerate(cells.balls if pieces.any() else ()):
        arrivals = unit(ball[:3] - cells.balls[cells.adjacent[tip], :3])
        heading = unit(arrivals.sum(axis=0))
        if (arrivals @ heading < ahead).any():  # its neighbours are not all behind it
            continue
        offsets = votes.balls[:, :3] - ball[:3]
        gaps = np.linalg.norm(offsets, axis=1) - ball[3] - votes.balls[:, 3]
        gaps[(unit(offsets) @ heading < ahead) | (pieces[cells.owner] == pieces[tip])] = np.inf
        spacing = votes.spacing[cells.owner == tip].max()
        # Sampling leaves no gap all round a part that is thicker than its spacing.
        if ball[3] < spacing and gaps.min() < settings.longest_gap * spacing:
            bridges[tip, cells.owner[gaps.argmin()]] = True
    return bridges | bridges.T


def _subtract_sag(offsets: np.ndarray, corners: np.ndarray, share: float) -> np.ndarray:
    """Offsets (T, P, 3) from flat triangles (T, 3, 3), less what a curved sheet explains."""
    sides = side_vectors(corners)
    normals = unit(np.cross(sides[:, 0], sides[:, 1]))[:, None]
    sag = share * np.linalg.norm(sides, axis=2).max(axis=1, keepdims=True)
    return offsets - np.clip(np.vecdot(offsets, normals), -sag, sag)[..., None] * normals


def _spanner_edges(
    balls: np.ndarray,
    faces: np.ndarray,
    candidates: np.ndarray,
    misfits: np.ndarray,
    settings: MeshSettings,
) -> np.ndarray:
    """(E, 2) the faces' sides, and each candidate that saves a long detour: a greedy spanner."""
    edges = np.unique(sides_of(faces), axis=0)
    euclidean = np.linalg.norm(balls[:, None, :3] - balls[:, :3], axis=2) + 1e-6
    lengths = np.zeros_like(euclidean)
    lengths[tuple(edges.T)] = euclidean[tuple(edges.T)]
    geodesic = shortest_path(lengths, "D", directed=False)
    added = []
    for link in np.argsort(euclidean[tuple(candidates.T)] * (0.5 + misfits), kind="stable"):
        a, b = candidates[link]
        stretch = settings.detour if misfits[link] < 1 else settings.detour_off_votes
        # No real loop is shorter than the girth of its own tube.
        girth = 2 * np.pi * max(balls[a, 3], balls[b, 3])
        if geodesic[a, b] > max(stretch * euclidean[a, b], girth):
            added.append((a, b))
            through = geodesic[:, a, None] + euclidean[a, b] + geodesic[b]
            geodesic = np.minimum(geodesic, np.minimum(through, through.T))
    return np.concatenate([edges, np.array(added, np.int64).reshape(-1, 2)])
