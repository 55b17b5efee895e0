"""How finely a cloud is divided: each cell's side follows the thinnest part in it."""

import numpy as np

from skelight.geometry.octree import Cells

LEAST_MEAN_COUNT = 1.6
LEAF_DETAIL = 0.35  # a leaf is divided like a tube of this share of its half-width
SIDE_SHARE = 0.6  # of a cell's side: the least detail that cells of that side resolve
_SIDE_IN_RADII = 2.0
_LEAST_COUNT_TO_SPLIT = 5
_CROWDED = 24  # points, enough for two halvings
_INSIDE = 0.75  # of a voted radius: points so near the axis are not on that tube


def halvings(cells: Cells, log_detail: np.ndarray) -> np.ndarray:
    """(M,) how often to halve each cell now: never so often that its points stand alone."""
    wanted = np.ceil(-log_detail / np.log(2) - np.log2(_SIDE_IN_RADII))
    affordable = (cells.counts >= _LEAST_COUNT_TO_SPLIT) * 1 + (cells.counts >= _CROWDED)
    return np.clip(wanted, 0, affordable).astype(np.int64)


def hides_a_neck(cells: Cells, offsets: np.ndarray, log_radii: np.ndarray) -> np.ndarray:
    """(M,) true for crowded cells whose points lie well inside the tube that they vote for.

    A narrowing that is only a cell or two long gets its neighbours' radius until it is divided.
    `offsets` (M, 3) to the axis and `log_radii` (M,) are in sides.
    """
    spreads = cells.covariances[:, [0, 3, 5]].sum(axis=1) / cells.sides**2
    reaches = np.sqrt(np.vecdot(offsets, offsets) + spreads)
    return (cells.counts >= _CROWDED) & (reaches < np.minimum(_INSIDE * np.exp(log_radii), 1))
