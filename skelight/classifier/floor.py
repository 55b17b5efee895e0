"""Removing the floor that an upright shape is known to stand on."""

import numpy as np

from skelight.core.cloud import Cloud
from skelight.geometry.candidates import MIN_POINTS
from skelight.geometry.preparation import Preprocessing, prepare

_SLAB = 0.01  # the thickness of the first guess, as a share of the cloud's diagonal
_LEAST_MARGIN = 0.001  # likewise; points are rounded to about a quarter of that
_DEVIATIONS = 5.0  # one floor point left over would widen the shape
_REFITS = 5


def above_floor(points: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of `points` (N, 3) without their floor, levelled and normalised. Y is up.

    The floor starts as the fullest thin slab in the lower third of the height. A plane is fitted
    to it by iteratively trimmed least squares. If next to nothing lies above, all points stay.
    """
    diagonal, heights = np.linalg.norm(np.ptp(points, axis=0)), points[:, 1]
    ordered = np.sort(heights)
    fullness = ordered.searchsorted(ordered + _SLAB * diagonal) - np.arange(len(ordered))
    bottom = ordered[(fullness * (ordered <= ordered[0] + np.ptp(ordered) / 3)).argmax()]
    on_floor = (heights >= bottom) & (heights <= bottom + _SLAB * diagonal)
    plan = np.column_stack([points[:, ::2], np.ones(len(points))])
    for _ in range(_REFITS):
        over = heights - plan @ np.linalg.lstsq(plan[on_floor], heights[on_floor])[0]
        over -= np.median(over[on_floor])
        deviation = 1.48 * np.median(np.abs(over[on_floor]))  # a robust standard deviation
        margin = max(_DEVIATIONS * deviation, _LEAST_MARGIN * diagonal)
        on_floor = np.abs(over) <= margin
    if (above := over > margin).sum() < 2 * MIN_POINTS:
        return points
    levelled = np.column_stack([points[above, 0], over[above], points[above, 2]])
    return prepare(Cloud(levelled), Preprocessing(count, "random")).points
