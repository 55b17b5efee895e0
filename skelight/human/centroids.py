"""Joints as the centroids of their parts (sections 3.6.2 and 3.6.3)."""

import numpy as np

from skelight.bodies.joints import JOINTS

_LIKELIEST = 8


def centroid_joints(
    points: np.ndarray, probabilities: np.ndarray, limit_radius: bool
) -> np.ndarray:
    """(20, 3). A part that wins no point takes the few points that are likeliest to be it.

    `limit_radius` drops the points beyond twice their mean distance, and takes the centroid again.
    """
    labels, joints = probabilities.argmax(axis=1), np.empty((JOINTS, 3))
    for joint in range(JOINTS):
        rows = np.flatnonzero(labels == joint)
        own = points[
            rows if len(rows) else np.argsort(-probabilities[:, joint], kind="stable")[:_LIKELIEST]
        ]
        if limit_radius:
            radii = np.linalg.norm(own - own.mean(axis=0), axis=1)
            own = own[radii <= 2 * radii.mean()]
        joints[joint] = own.mean(axis=0)
    return joints
