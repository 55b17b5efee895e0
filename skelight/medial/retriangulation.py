"""Edits that change a skeleton's faces, and neither its nodes nor its loops."""

from dataclasses import replace

import numpy as np

from skelight.geometry.nearby import knn_arrays
from skelight.geometry.simplices import closest_blends, signed_distances
from skelight.geometry.vectors import triangle_normals
from skelight.medial.links import adjacency_of, edges_of
from skelight.medial.sweep import inner_points, sides_of, simplices_of
from skelight.skeleton import Skeleton

_PROBES = inner_points(corners=3, parts=6)
_ABOVE_MEAN = 1.5


def flip_edges(points: np.ndarray, weights: np.ndarray, skeleton: Skeleton) -> Skeleton:
    """Swap the diagonal of each pair of faces, where that brings the surface nearer the points.

    This is data-dependent triangulation (Dyn et al. 1990): edges come to lie along creases.
    `points` (N, 3) count by their `weights` (N,).
    """
    balls, faces = skeleton.balls, skeleton.faces.copy()
    linked = adjacency_of(skeleton.edges, len(balls))
    sides, twins = sides_of(faces), _twin_sides(faces)
    pairs = twins // 3
    ends, apexes = sides[twins[:, 0]], faces[:, [2, 0, 1]].ravel()[twins]
    flipped = np.stack([np.column_stack([apexes, end]) for end in ends.T], axis=1)
    normals = triangle_normals(balls[flipped, :3])
    is_convex = np.vecdot(normals[:, 0], normals[:, 1]) < 0

    owners, errors = _owners_and_errors(points, balls, simplices_of(skeleton))
    pair, point = np.nonzero((owners == pairs[:, :1]) | (owners == pairs[:, 1:]))
    after = np.minimum(*(signed_distances(points[point], balls[flipped[pair, n]]) for n in (0, 1)))
    changes = weights[point] * (np.abs(after) - errors[point])
    costs = is_convex * np.bincount(pair, changes, len(pairs))

    is_free = np.ones(len(faces), bool)
    for best in np.argsort(costs)[: (costs < 0).sum()]:
        (a, b), (c, d) = ends[best], apexes[best]
        if is_free[pairs[best]].all() and not linked[c, d]:
            faces[pairs[best]], is_free[pairs[best]] = np.sort(flipped[best]), False
            linked[[a, b, c, d], [b, a, d, c]] = False, False, True, True
    return replace(skeleton, edges=edges_of(linked), faces=faces)


def trim_rims(
    points: np.ndarray, weights: np.ndarray, skeleton: Skeleton, tolerance: float
) -> Skeleton:
    """Remove the faces on a rim that lie in empty space, or whose spheres swallow points.

    A face goes with its longest free side, which is an elementary collapse and opens no hole. It
    must miss its nearest `points` (N, 3) by more than `tolerance`, well above the faces' mean,
    and by enough to outweigh the points that it leaves uncovered, which have `weights` (N,).
    """
    balls, faces = skeleton.balls, skeleton.faces
    if not len(faces):
        return skeleton
    probes = _PROBES @ balls[faces]
    nearest = knn_arrays(points, 1, probes[..., :3].reshape(-1, 3))[0].reshape(len(faces), -1)
    misses = np.abs(nearest - probes[..., 3]).mean(axis=1)
    areas = np.linalg.norm(triangle_normals(balls[faces, :3]), axis=1) + 1e-12
    tolerance = max(tolerance, _ABOVE_MEAN * np.average(misses, weights=areas))
    gains = (misses - tolerance) * areas / areas.sum()

    sides = sides_of(faces)
    lengths = np.linalg.norm(balls[sides[:, 0], :3] - balls[sides[:, 1], :3], axis=1)
    free_lengths = (lengths * (_side_keys(faces)[1] == 1)).reshape(-1, 3)
    longest = sides.reshape(-1, 3, 2)[np.arange(len(faces)), free_lengths.argmax(axis=1)]

    def without(gone: np.ndarray) -> Skeleton:
        linked = adjacency_of(skeleton.edges, len(balls)) & ~adjacency_of(longest[gone], len(balls))
        return replace(skeleton, edges=edges_of(linked), faces=faces[~gone])

    is_suspect = (gains > 0) & free_lengths.any(axis=1)
    owners, errors = _owners_and_errors(points, balls, simplices_of(skeleton))
    held = np.isin(owners, np.flatnonzero(is_suspect))
    after = _owners_and_errors(points[held], balls, simplices_of(without(is_suspect)))[1]
    losses = np.bincount(owners[held], weights[held] * (after - errors[held]), len(faces))
    return without(is_suspect & (losses / weights.sum() < gains))


def _owners_and_errors(
    points: np.ndarray, balls: np.ndarray, simplices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's row (N,) of `simplices`, and its distance (N,) from the swept surface."""
    owners = closest_blends(points, balls, simplices)[0]
    return owners, np.abs(signed_distances(points, balls[simplices[owners]]))


def _side_keys(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `sides_of(faces)`: a number for its edge, and how many faces share it."""
    packed = sides_of(faces) @ [faces.max(initial=0) + 1, 1]
    _, keys, uses = np.unique(packed, return_inverse=True, return_counts=True)
    return keys, uses[keys]


def _twin_sides(faces: np.ndarray) -> np.ndarray:
    """(P, 2) the rows of `sides_of(faces)` that are one edge of exactly two faces."""
    keys, uses = _side_keys(faces)
    order = np.argsort(keys, kind="stable")
    return order[uses[order] == 2].reshape(-1, 2)
