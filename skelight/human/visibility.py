"""Which joints a scan does not show."""

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies.parts import NO_PART

# In body heights, the distance from each joint within which a scan would show some of its skin.
_SKIN_DISTANCES = np.array(
    [0.1, 0.1, 0.07, 0.07, *2 * [0.06, 0.04, 0.03, 0.03], *2 * [0.08, 0.05, 0.04, 0.03]]
)


def unseen_joints(points: np.ndarray, labels: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """(20,) true for the `joints` that have no band, and no skin near them.

    `points` (N, 3) are a scan's samples, and `labels` (N,) their parts.
    """
    distances = np.linalg.norm(points - joints[:, None], axis=-1)
    is_near = distances < tree.height(joints) * _SKIN_DISTANCES[:, None]
    has_band = np.isin(np.arange(tree.JOINTS), labels)
    return ~has_band & ~(is_near & (labels != NO_PART)).any(axis=1)
