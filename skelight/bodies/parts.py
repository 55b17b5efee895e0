"""The 37 parts: a band around each of the 20 joints, and the stretch along each of 17 bones."""

import numpy as np

from skelight.bodies import joints as tree
from skelight.geometry.vectors import unit

#: The joint at the far end of each bone that has a part. The two inside the pelvis have none.
BONE_ENDS = np.setdiff1d(np.arange(1, tree.JOINTS), tree.HIPS)
NAMES = (*tree.NAMES, *(f"{tree.NAMES[tree.PARENTS[j]]}-{tree.NAMES[j]}" for j in BONE_ENDS))
PARTS = len(NAMES)
#: The label of whatever is not the body: a floor, a prop, a stray point.
NO_PART = PARTS
#: For each part, the joints at its two ends. A joint's own part has that joint twice.
ENDS = np.vstack([np.arange(tree.JOINTS).repeat(2).reshape(-1, 2), tree.EDGES[BONE_ENDS - 1]])
#: Each label's twin on the other side.
MIRRORED = np.r_[
    tree.MIRRORED, tree.JOINTS + BONE_ENDS.searchsorted(tree.MIRRORED[BONE_ENDS]), NO_PART
]
#: Each part's row of `joints.LIMBS`.
LIMB_OF = ENDS[:, 1] // 4

# A band's half-width is a share of one bone's length. The bone is named by its far end.
BAND_BONES = np.array([1, 1, 3, 3, 5, 6, 7, 7, 9, 10, 11, 11, 13, 14, 15, 15, 17, 18, 19, 19])
BAND_SHARES = np.array(
    [0.3, 0.3, 0.24, 0.47, *2 * [0.22, 0.24, 0.3, 0.3], *2 * [0.18, 0.17, 0.27, 0.2]]
)
_BEFORE = np.zeros(tree.JOINTS, int)
_BEFORE[BONE_ENDS] = np.arange(tree.JOINTS, PARTS)
# Along each limb: the bone before each joint, then the joint.
_ALONG = np.stack([_BEFORE[tree.LIMBS], tree.LIMBS], axis=-1).reshape(5, 8)
_JAW_SLOPE = 0.55


def parts_of(points: np.ndarray, limbs: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """(N,) the part of each point of a body in its rest pose, which is upright and faces +Z.

    `limbs` (N,) are rows of `joints.LIMBS`, from the rig's skin. A band is as wide before its
    joint as after it, so that its centroid falls on the joint.
    """
    bands = BAND_SHARES * tree.bone_lengths(joints)[BAND_BONES - 1]
    arriving = unit(joints - joints[tree.PARENTS])[tree.LIMBS]
    arriving[3:, 0] = arriving[3:, 1]
    normals = unit(arriving + arriving[:, [1, 2, 3, 3]]).reshape(-1, 3)
    normals[:3], normals[tree.HEAD] = (0, 1, 0), unit(np.array([0, 1, _JAW_SLOPE]))
    past = (points @ normals.T - np.vecdot(joints, normals)) / bands

    right = (points[:, 0] < joints[tree.HIP_CENTER, 0]).astype(int)
    aside = np.abs(points[:, 0] - joints[tree.HIP_CENTER, 0])
    shoulder = joints[tree.SHOULDERS[0]] - [joints[tree.HIP_CENTER, 0], 0, 0]
    on_collar = (aside > 0.38 * shoulder[0]) & (
        points[:, 1] > shoulder[1] - bands[tree.SHOULDERS[0]]
    )
    on_collar &= (past[:, tree.SHOULDER_CENTER] < 1) & (past[:, tree.HEAD] < -1)
    limbs = np.where((limbs == 0) & on_collar, 1 + right, limbs)
    is_low = past[:, tree.HIP_CENTER] < -1
    limbs = np.where((limbs == 0) & is_low, 3 + right, np.where((limbs >= 3) & ~is_low, 0, limbs))

    own = np.take_along_axis(past, tree.LIMBS[limbs], axis=1)
    passed = (own[:, :, None] > [-1, 1]).reshape(-1, 8)
    passed[:, 0] |= (limbs == 0) | (limbs >= 3)
    passed[:, 7] = False
    return _ALONG[limbs, passed.argmin(axis=1)]
