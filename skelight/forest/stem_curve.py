"""A trunk's sections, fitted again all at once, as a smooth axis with a smooth taper.

One short arc of bark says little about a radius, and one fit to a fluted stem clings to a part of
it. Together, the sections that were seen well correct those that were not.
"""

import numpy as np
from scipy.sparse import bsr_array, csr_array, diags_array, kron, sparray
from scipy.sparse.linalg import spsolve

from skelight.forest.columns import ColumnIndex
from skelight.forest.trunks import Trunk
from skelight.geometry.vectors import unit

_ROUNDS = 4
_MOST_POINTS = 8000
_WINDOW = 0.6  # in radii: how far flutes and buttresses depart from the mean radius
_OUT_OF_ROUND = 0.03  # in radii: the least error of a point of bark, as a measure of the stem
_INDEPENDENT_POINTS = 16  # around a whole section. More repeat the same errors of shape.
_FIRST_FIT = 0.3  # in radii: the error of a section's own fit, which is all that a blurred one has
_BENDS = np.array([0.06, 0.06, 0.015])  # in radii: the usual second differences of x, y and radius
_BUTT_BEND, _BUTT_LENGTH = 8.0, 3.0  # the taper bends so many times more, for so many radii


def smooth_trunk(index: ColumnIndex, trunk: Trunk, foot: float, noise: float) -> Trunk:
    """Penalised, iteratively reweighted least squares on the points near the `trunk`'s surface.

    The unknowns are x, y and the radius at the level of each section. `foot` is the root's level.
    """
    if len(trunk.sections) < 3:
        return trunk
    levels, count = trunk.centres[:, 2], len(trunk.sections)
    rows = trunk.surface_rows(index, levels[0] - trunk.radii[0], noise, _WINDOW)
    points = index.points[np.flatnonzero(np.bincount(rows))[:: len(rows) // _MOST_POINTS + 1]]
    homes = np.maximum.accumulate(np.searchsorted((levels[1:] + levels[:-1]) / 2, points[:, 2]))
    starts = np.searchsorted(homes, np.arange(count + 1))
    axes = unit(np.gradient(trunk.centres, axis=0))[homes]
    sizes, seen = trunk.radii + noise, np.array([section.seen for section in trunk.sections])
    first = np.column_stack([trunk.centres[:, :2], trunk.radii])
    penalty, anchors = _bending(levels - foot, sizes), (_FIRST_FIT * sizes[:, None]) ** -2.0
    fit, spreads = first.copy(), np.array([section.residual for section in trunk.sections])
    for _ in range(_ROUNDS):
        x, y, radii = (np.interp(points[:, 2], levels, column) for column in fit.T)
        offsets = points - np.column_stack([x, y, points[:, 2]])
        offsets -= np.vecdot(offsets, axes)[:, None] * axes
        misses = np.linalg.norm(offsets, axis=1) - radii
        errors = np.hypot(spreads, _OUT_OF_ROUND * sizes)
        weights = (1 - (misses / (4 * errors[homes])) ** 2).clip(0) ** 2  # Tukey's
        totals = np.bincount(homes, weights, count) + 1e-9
        spreads = 1.2 * np.sqrt(np.bincount(homes, weights * misses**2, count) / totals)
        weights *= (np.minimum(_INDEPENDENT_POINTS * seen / totals, 1) / errors**2)[homes]
        slopes = np.column_stack([unit(offsets)[:, :2], np.ones(len(points)), misses])
        members = csr_array((weights, np.arange(len(points)), starts), (count, len(points)))
        sums = (members @ (slopes[:, :3, None] * slopes[:, None]).reshape(-1, 12)).reshape(-1, 3, 4)
        blocks = sums[..., :3] + anchors[..., None] * np.eye(3)
        normal = penalty + bsr_array((blocks, np.arange(count), np.arange(count + 1)))
        pull = (sums[..., 3] + anchors * (first - fit)).ravel() - penalty @ (fit - fit[0]).ravel()
        fit += spsolve(normal.tocsc(), pull).reshape(-1, 3)
    return Trunk(
        [
            section._replace(centre=np.array([x, y, level]), radius=max(radius, section.radius / 2))
            for section, (x, y, radius), level in zip(trunk.sections, fit, levels, strict=True)
        ]
    )


def _bending(heights: np.ndarray, radii: np.ndarray) -> sparray:
    """(3K, 3K) the penalty on second differences, for sections at `heights` (K,) over the root."""
    gaps = np.diff(heights) / np.median(np.diff(heights))
    before, after = 1 / gaps[:-1].clip(0.3), 1 / gaps[1:].clip(0.3)
    shape = len(before), len(heights)
    bends = diags_array([before, -before - after, after], offsets=[0, 1, 2], shape=shape)
    usual = _BENDS * (radii[1:-1] * np.sqrt((1 / before + 1 / after) / 2))[:, None]
    usual[:, 2] *= 1 + _BUTT_BEND * np.exp(-heights[1:-1].clip(0) / (_BUTT_LENGTH * radii[0]))
    scaled = diags_array(1 / usual.ravel()) @ kron(bends, np.eye(3))
    return scaled.T @ scaled
