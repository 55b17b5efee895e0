"""How finely a cloud is divided: each cell's side follows the thinnest part in it."""

import numpy as np

from skelight.geometry.octree import Cells

LEAST_MEAN_COUNT = 1.6
LEAF_DETAIL = 0.35  # a leaf is divided like a tube of this share of its half-width
SIDE_SHARE = 0.6  # of a cell's side: the least detail that cells of that side resolve
_SIDE_IN_RADII = 2.0
_LEAST_COUNT_TO_SPLIT = 5


def halvings(cells: Cells, log_detail: np.ndarray) -> np.ndarray:
    """(M,) how often to halve each cell now: never so often that its points stand alone."""
    wanted = np.ceil(-log_detail / np.log(2) - np.log2(_SIDE_IN_RADII))
    affordable = (cells.counts >= _LEAST_COUNT_TO_SPLIT) * 1 + (cells.counts >= 24)
    return np.clip(wanted, 0, affordable).astype(np.int64)
