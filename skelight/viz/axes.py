"""The axes in which a skeleton is shown: right, away from the viewer, and up."""

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies.rotations import frame_along
from skelight.core.skeleton_data import SkeletonData


def standing_axes(up: str) -> np.ndarray:
    """(3, 3) whose columns point right, away and up, for an axis such as `z` or `-y`."""
    axes = np.roll(np.eye(3), "xyz".index(up[-1]) + 1, axis=0)
    return axes * [1, -1, -1] if up[0] == "-" else axes


def viewing_axes(skeleton: SkeletonData, up: str) -> np.ndarray:
    """As `standing_axes`, but turned so that the first person faces the viewer."""
    axes = standing_axes(up)
    if skeleton.body is None:
        return axes
    left = tree.body_axes(skeleton.nodes[: tree.JOINTS])[:, 0]
    return frame_along(axes[:, 2], left)[:, [0, 2, 1]] * [1, -1, 1]
