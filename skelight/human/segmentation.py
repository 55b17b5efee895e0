"""Splitting a scene by geometry alone: into planes, into clusters, and where it is thinnest."""

import numpy as np
from scipy.spatial import KDTree

from skelight.geometry.cleaning import euclidean_clusters
from skelight.geometry.surface import Surface
from skelight.geometry.surface_cuts import shortest_border
from skelight.geometry.vectors import unit

NO_PLANE = -1
_PROBES = 1500
_PATCH = 24  # points from which a normal is estimated
_MOST_PLANES = 8
_LEAST_PLANE = 0.1  # of the points that earlier planes left
_PARALLEL = np.cos(np.radians(25))
_LEAST_THICKNESS = 0.35  # of a plane, in the radii of those patches
_MOST_AROUND = 0.3  # points just off a plane, over those on it; a slice of a body has many
_HOP = 1.5  # between points of one cluster, in the same radii
_LENGTHWISE = np.sin(np.radians(20))
_SAME_CUT = 0.1  # the share of the points on which two cuts may differ
_GRAPH_POINTS = 20_000
_BAND, _STRIP = 0.2, 0.5  # in body heights; `shortest_border` explains them
_CUT_DIRECTIONS = unit(np.random.default_rng(0).normal(size=(300, 3)))


def find_planes(points: np.ndarray) -> np.ndarray:
    """Find floors, walls and table tops by sequential RANSAC on oriented points.

    `points` (N, 3) are in random order. Returns each one's plane (N,), or `NO_PLANE`. A plane's
    thickness follows the scan's own noise and spacing.
    """
    planes, index = np.full(len(points), NO_PLANE), KDTree(points)
    for plane in range(_MOST_PLANES):
        free = np.flatnonzero(planes == NO_PLANE)
        if len(free) < _PROBES:
            break
        probes = points[free[:_PROBES]]
        distances, patches = index.query(probes, _PATCH)
        normals, residuals = _fit_planes(points[patches])
        tolerances = np.maximum(3.5 * residuals, _LEAST_THICKNESS * distances[:, -1])
        tried = slice(_PROBES // 5)
        heights = normals[tried] @ probes.T - np.vecdot(normals, probes)[tried, None]
        is_parallel = np.abs(normals[tried] @ normals.T) > _PARALLEL
        inliers = max(is_parallel & (np.abs(heights) < tolerances), key=np.sum)
        if inliers.mean() < _LEAST_PLANE / 2:
            break
        for _ in range(3):  # a normal from one patch is too rough for a whole floor
            normal, residual = _fit_planes(probes[inliers])
            offset = probes[inliers].mean(axis=0) @ normal
            tolerance = max(3 * residual, np.median(tolerances[inliers]) / 2)
            inliers = np.abs(probes @ normal - offset) < tolerance
        around = np.sum(np.abs(probes @ normal - offset) < 3 * tolerance) - inliers.sum()
        flat = np.mean(inliers & (np.abs(normals @ normal) > _PARALLEL))
        if flat < _LEAST_PLANE or around > _MOST_AROUND * inliers.sum():
            break
        planes[free[np.abs(points[free] @ normal - offset) < tolerance]] = plane
    return planes


def _fit_planes(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares normals (..., 3) of `patches` (..., K, 3), and their RMS residuals."""
    offsets = patches - patches.mean(axis=-2, keepdims=True)
    variances, axes = np.linalg.eigh(offsets.mT @ offsets / patches.shape[-2])
    return axes[..., 0], np.sqrt(variances[..., 0].clip(0))


def large_clusters(points: np.ndarray, fewest: float) -> list[np.ndarray]:
    """The rows of each Euclidean cluster of `points` (N, 3) with `fewest` points, largest first."""
    if len(points) < max(fewest, _PATCH):
        return []
    radius = np.quantile(KDTree(points).query(points[:_PROBES], _PATCH)[0][:, -1], 0.75)
    labels = euclidean_clusters(points, _HOP * radius)
    sizes = np.bincount(labels)
    return [np.flatnonzero(labels == n) for n in np.argsort(-sizes) if sizes[n] >= fewest]


def parted_at_contacts(points: np.ndarray, is_own: np.ndarray, height: float) -> np.ndarray:
    """`is_own` (N,) of a person of this `height`, with its border moved to the narrowest contacts.

    `points` (N, 3) are in random order. The graph that is cut links each to its nearest.
    """
    surface = Surface(points[:_GRAPH_POINTS], None)
    cut = shortest_border(surface, is_own[:_GRAPH_POINTS], _BAND * height, _STRIP * height)
    return cut[KDTree(surface.points).query(points)[1]]


def sparsest_cuts(points: np.ndarray) -> list[np.ndarray]:
    """One or two ways to split `points` (N, 3) by a plane with few points near it, each as (N,).

    The first plane runs along the longest axis, which parts people who stand side by side. The
    second, if it differs, is the sparsest in any direction. Each side keeps a fifth or more.
    """
    offsets = points - points.mean(axis=0)
    probes = offsets[: 2 * _PROBES]
    principal = np.linalg.eigh(probes.T @ probes).eigenvectors
    principal *= np.sign(((probes @ principal) ** 3).sum(axis=0))  # so that no heading is favoured
    directions = _CUT_DIRECTIONS @ principal.T
    heights, window = np.sort(directions @ probes.T, axis=1), max(len(probes) // 25, 1)
    middle = heights[:, len(probes) // 5 : -len(probes) // 5]
    widths = middle[:, window:] - middle[:, :-window]
    shares = np.linspace(0.2, 0.8, widths.shape[1])
    scores, sides = widths * shares * (1 - shares), list[np.ndarray]()
    for own in (scores * (np.abs(_CUT_DIRECTIONS[:, 2:]) < _LENGTHWISE), scores):
        best, start = np.unravel_index(own.argmax(), own.shape)
        side = offsets @ directions[best] > middle[best, start] + widths[best, start] / 2
        if not sides or _SAME_CUT < np.mean(side != sides[0]) < 1 - _SAME_CUT:
            sides.append(side)
    return sides
