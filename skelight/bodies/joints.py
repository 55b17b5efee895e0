"""Kinect's 20 joints. A body's own axes are X to its left, Y up and Z forward."""

import numpy as np

from skelight.bodies.rotations import frame_along, swing
from skelight.geometry.vectors import unit

SIDES = ("Left", "Right")
NAMES = (
    "HipCenter",
    "Spine",
    "ShoulderCenter",
    "Head",
    *(f"{name}{side}" for side in SIDES for name in ("Shoulder", "Elbow", "Wrist", "Hand")),
    *(f"{name}{side}" for side in SIDES for name in ("Hip", "Knee", "Ankle", "Foot")),
)
JOINTS = len(NAMES)
PARENTS = np.array([-1, 0, 1, 2, 2, 4, 5, 6, 2, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18])
EDGES = np.column_stack([PARENTS[1:], np.arange(1, JOINTS)])
#: Each joint's twin on the other side.
MIRRORED = np.array([0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 16, 17, 18, 19, 12, 13, 14, 15])
#: The trunk, the left and right arm, and the left and right leg.
LIMBS = np.arange(JOINTS).reshape(5, 4)
#: Shoulders, elbows, wrists, hips, knees and ankles: the joints that rigs roughly agree on.
LIMB_JOINTS = LIMBS[1:, :3].ravel()
HIP_CENTER, SPINE, SHOULDER_CENTER, HEAD = LIMBS[0].tolist()
SHOULDERS, ELBOWS, WRISTS, HANDS = LIMBS[1:3].T
HIPS, KNEES, ANKLES, FEET = LIMBS[3:].T
MIRROR = np.array([-1.0, 1.0, 1.0])
#: The joint that each one's bone points straight at, or itself if there is none.
AIMS = np.array([0, 1, 2, 3, 5, 6, 7, 7, 9, 10, 11, 11, 13, 14, 15, 15, 17, 18, 19, 19])
#: (20, 3, 3) each bone's own axes in the T-pose: Y along it, and Z forward, or up for a foot.
BONE_AXES = frame_along(
    np.array(
        [[0, 1, 0]] * 4
        + [[1, 0, 0]] * 4
        + [[-1, 0, 0]] * 4
        + 2 * ([[0, -1, 0]] * 2 + [[0, 0, 1]] * 2),
        float,
    ),
    np.array([[1, 0, 0]] * 4 + [[0, -1, 0]] * 4 + [[0, 1, 0]] * 4 + [[-1, 0, 0]] * 8, float),
)
#: The 19 bones' total length, in an adult's heights.
BONES_PER_HEIGHT = 2.6
_FOOT_SLOPE = np.array([0, -0.33, 1])  # from the ankle to the ball of a foot that stands flat
_NECK_SLOPE = np.array([0, 1, 0.4])
_STRAIGHT = 0.15  # the sine of a bend too slight to show a limb's twist
_NECK_RISE = 0.22  # of ShoulderCenter above the shoulders, in their height above the hips

# ITOP's joints, as ours. Its hands and feet are marked at the wrists and ankles. Its neck is left
# out: that is only the midpoint of the shoulders, about 10 cm below ShoulderCenter.
_ITOP_NECK = 1
_OF_ITOP = [3, 8, 4, 9, 5, 10, 6, 1, 16, 12, 17, 13, 18, 14]


def as_kinect(joints: np.ndarray) -> np.ndarray:
    """(20, 3) from 20 joints or from ITOP's 15, with NaN for those that it lacks."""
    if len(joints) == JOINTS:
        return joints
    ours = np.full((JOINTS, 3), np.nan, joints.dtype)
    ours[_OF_ITOP] = np.delete(joints, _ITOP_NECK, axis=0)
    return ours


def bone_lengths(joints: np.ndarray) -> np.ndarray:
    """(..., 19) in the order of `EDGES`."""
    return np.linalg.norm(joints[..., 1:, :] - joints[..., PARENTS[1:], :], axis=-1)


def height(joints: np.ndarray) -> np.ndarray:
    """(...) the height of an adult with as much bone as `joints` (..., 20, 3), in any pose."""
    return bone_lengths(joints).sum(axis=-1) / BONES_PER_HEIGHT


def upwards(joints: np.ndarray) -> np.ndarray:
    """(..., 3) the vector from between the ankles to the neck."""
    return joints[..., SHOULDER_CENTER, :] - joints[..., ANKLES, :].mean(axis=-2)


def body_axes(joints: np.ndarray) -> np.ndarray:
    """(..., 3, 3) whose columns are the trunk's left, up and forward."""
    left = sum(joints[..., a, :] - joints[..., b, :] for a, b in (SHOULDERS, HIPS))
    up = joints[..., SHOULDER_CENTER, :] - joints[..., HIPS, :].mean(axis=-2)
    return frame_along(up, np.asarray(left))


def rotations_from(joints: np.ndarray) -> np.ndarray:
    """Estimate the bones' rotations (20, 3, 3) from the T-pose, given only `joints` (20, 3).

    A limb swings from its parent, and a bent elbow or knee says how it is twisted.
    """
    trunk, spans = body_axes(joints), joints[AIMS] - joints
    rotations = np.tile(trunk, (JOINTS, 1, 1))
    rotations[HIP_CENTER] = frame_along(trunk[:, 1], np.subtract(*joints[HIPS]))
    rotations[SHOULDER_CENTER] = frame_along(trunk[:, 1], np.subtract(*joints[SHOULDERS]))
    neck = rotations[SHOULDER_CENTER]
    rotations[HEAD] = swing(neck @ _NECK_SLOPE, joints[HEAD] - joints[SHOULDER_CENTER]) @ neck
    for limb, fold in zip(LIMBS[1:], (1, 1, -1, -1), strict=True):
        rotation = rotations[PARENTS[limb[0]]]
        for joint in limb[:3]:
            rest = _FOOT_SLOPE if joint in ANKLES else BONE_AXES[joint, :, 1]
            rotation = swing(rotation @ rest, spans[joint]) @ rotation
            if joint == limb[0]:
                along, lower = unit(spans[joint]), unit(spans[limb[1]])
                forward = _STRAIGHT * rotation[:, 2] + fold * (lower - along * (lower @ along))
                rotation = frame_along(along, np.cross(along, forward)) @ BONE_AXES[joint].T
            rotations[joint] = rotation
        rotations[limb[3]] = rotation
    return rotations


def completed(joints: np.ndarray) -> np.ndarray:
    """Fill in the joints (20, 3) that `as_kinect` left as NaN, by extrapolating the limbs."""
    guesses = joints.copy()
    guesses[HIP_CENTER] = joints[HIPS].mean(axis=0)
    shoulders = joints[SHOULDERS].mean(axis=0)
    guesses[SHOULDER_CENTER] = shoulders + _NECK_RISE * (shoulders - guesses[HIP_CENTER])
    guesses[HANDS] = 1.3 * joints[WRISTS] - 0.3 * joints[ELBOWS]
    guesses[FEET] = (
        joints[ANKLES] + 0.1 * bone_lengths(guesses)[KNEES - 1, None] * body_axes(guesses)[:, 2]
    )
    return np.where(np.isnan(joints), guesses, joints)
