"""Playing another rig's animation on ours, in world space.

Each bone takes its source's rotation from the source's own rest pose, so neither the rigs' bone
axes nor their rest poses need agree. The root's path is scaled by the length of the legs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.animation import Animation
from skelight.bodies.armature import ARMS, LEGS
from skelight.bodies.bone_names import match_bones
from skelight.bodies.rotations import frame_along, from_vectors, nearest_rotation, swing
from skelight.errors import SkelightError
from skelight.geometry.up import nearest_axis, to_y_up
from skelight.geometry.vectors import unit
from skelight.rigging.layouts import Layout

#: (4, 3) the bones of each limb, and (4, 3) the way that the limb points in the T-pose.
_LIMBS = np.vstack([ARMS[:, 1:], LEGS[:, :3]])
_AIMS = tree.BONE_AXES[tree.LIMBS[1:, 0], :, 1]
_UPRIGHT = 0.9  # the cosine within which a rest pose counts as standing along an axis
_PLANTED_SPEED = 0.35  # leg lengths a second, about which a foot no longer counts as planted
_FLOOR_QUANTILE = 0.1
_MOST_SWING = np.radians(3)  # by which a leg may leave the clip's direction to hold its foot still
_RELEASE = 0.5  # seconds within which such a correction fades
_HORIZONTAL = np.array([1, 0, 1])


@dataclass
class Clip:
    """World `rotations` (T, B, 3, 3) from the T-pose, and the root's `path` (T, 3), with Y up."""

    name: str
    rotations: np.ndarray
    path: np.ndarray
    fps: float


@dataclass
class Motion:
    """An animation on the bones of `armature`, with Y up and lengths in leg lengths.

    Attributes:
        poses: (T, 22, 3, 3) world rotations from the T-pose.
        hips: (T, 3) the point between the hip joints.
        feet: (T, 2, 2, 3) each side's ankle and toes, less their heights in the rest pose.
    """

    name: str
    poses: np.ndarray
    hips: np.ndarray
    feet: np.ndarray
    fps: float


def to_motion(animation: Animation) -> Motion:
    """Match an animation's bones to the armature's, and express it from the T-pose."""
    nodes = match_bones(animation.bones, animation.parents)
    for bone in np.flatnonzero(nodes < 0):  # a bone that the rig lacks follows its parent
        nodes[bone] = nodes[armature.PARENTS[bone]]
    rest, frames = animation.rest[nodes], animation.frames[:, nodes]
    if not _stands(rest[:, :3, 3]):  # some exporters lay every bone along one axis
        rest = frames[0]
    heads, positions = rest[:, :3, 3], frames[..., :3, 3]
    body = _body_axes(heads)
    # A clip that lies on the floor throughout says nothing of its world, but its rest pose does.
    mean_up = nearest_axis(_upwards(positions).mean(axis=0))
    to_world = to_y_up("z" if mean_up == "z" and body[1, 1] < _UPRIGHT else "y")
    positions = positions @ to_world
    changes = to_world.T @ nearest_rotation(frames[..., :3, :3] @ np.linalg.inv(rest[:, :3, :3]))
    poses = changes @ body @ _rest_pose(heads @ body)
    spans = np.diff(positions[:, _LIMBS], axis=2)
    aimed = poses[:, _LIMBS[:, :2]]
    poses[:, _LIMBS[:, :2]] = swing(np.matvec(aimed, _AIMS[:, None]), spans) @ aimed
    leg = np.median(np.linalg.norm(spans[:, 2:], axis=-1).sum(axis=-1))
    if not leg > 0:
        raise SkelightError("its legs have no length")
    heights = heads[LEGS[:, 2:]] @ body[:, 1]
    feet = positions[:, LEGS[:, 2:]] - (heights - heights.min())[..., None] * [0, 1, 0]
    hips = positions[:, LEGS[:, 0]].mean(axis=1)
    return Motion(animation.name, poses, hips / leg, feet / leg, animation.fps)


def _upwards(heads: np.ndarray) -> np.ndarray:
    return (heads[..., ARMS[:, 1], :] - heads[..., LEGS[:, 2], :]).mean(axis=-2)


def _stands(heads: np.ndarray) -> bool:
    """Whether the legs of `heads` (22, 3) point away from the trunk."""
    trunk = unit((heads[ARMS[:, 1]] - heads[LEGS[:, 0]]).sum(axis=0))
    return bool((unit(heads[LEGS[:, 0]] - heads[LEGS[:, 2]]) @ trunk).min() > 0.7)


def _body_axes(heads: np.ndarray) -> np.ndarray:
    """(3, 3) whose columns are the left, up and forward of a rest pose (22, 3)."""
    up = unit(_upwards(heads))
    axis = to_y_up(nearest_axis(up))[:, 1]
    left = np.subtract(*heads[_LIMBS[:, 0]].reshape(2, 2, 3).swapaxes(0, 1)).sum(axis=0)
    return frame_along(axis if axis @ up > _UPRIGHT else up, left)


def _rest_pose(heads: np.ndarray) -> np.ndarray:
    """World rotations (22, 3, 3) from our T-pose to a rest pose (22, 3) that faces +Z."""
    pose = np.tile(np.eye(3), (len(heads), 1, 1))
    for (upper, lower, end), aim in zip(_LIMBS, _AIMS, strict=True):
        pose[upper] = swing(aim, heads[lower] - heads[upper])
        pose[[lower, end]] = swing(pose[upper] @ aim, heads[end] - heads[lower]) @ pose[upper]
    for leg in LEGS:  # a foot rolls with a splayed leg, but stays flat under a bent knee
        pose[leg[2:]] = swing(_AIMS[-1], (heads[leg[2]] - heads[leg[0]]) * [1, 1, 0])
    return pose


def retarget(motion: Motion, heads: np.ndarray, layout: Layout) -> Clip:
    """Play a motion on the bones that start at `heads` (B, 3) in the T-pose, on the floor Y = 0.

    Other proportions would make the feet slide. The root therefore moves so that planted feet
    follow the clip's own, and where both are planted each leg swings a little for the rest.
    """
    legs = np.array([[[*layout.joints].index(joint) for joint in leg] for leg in tree.LIMBS[3:]])
    rotations = motion.poses[:, layout.moved_by]
    leg = np.linalg.norm(heads[legs[:, 0]] - heads[legs[:, 2]], axis=1).mean()
    posed = armature.posed_heads(heads, rotations, layout.parents) - heads[0]
    path = leg * (motion.hips - motion.hips[0] * _HORIZONTAL) - posed[:, legs[:, 0]].mean(axis=1)
    lowest = motion.feet[..., 1].min(axis=(1, 2))
    clearance = leg * (lowest - np.quantile(lowest, _FLOOR_QUANTILE))
    path[:, 1] = clearance - (posed - heads)[:, legs[:, 2:], 1].min(axis=(1, 2))
    if len(path) > 1:
        steps = np.diff(motion.feet, axis=0)
        contact = np.exp(-np.vecdot(steps, steps) * (motion.fps / _PLANTED_SPEED) ** 2)[..., None]
        slips = np.diff(posed[:, legs[:, 2:]] + path[:, None, None], axis=0) - leg * steps
        slips *= _HORIZONTAL
        shared = (contact * slips).sum(axis=(1, 2)) / (contact.sum(axis=(1, 2)) + 0.01)
        path[1:] -= shared.cumsum(axis=0)
        for side, (hip, knee, ankle, _) in enumerate(legs):
            moves = _holding_moves(slips[:, side] - shared[:, None], contact[:, side], motion.fps)
            spans = posed[:, ankle] - posed[:, hip]
            vectors = np.cross(spans, moves) / np.vecdot(spans, spans)[:, None]
            angles = np.linalg.norm(vectors, axis=1, keepdims=True)
            swings = from_vectors(unit(vectors) * np.minimum(angles, _MOST_SWING))
            rotations[:, [hip, knee]] = swings[:, None] @ rotations[:, [hip, knee]]
    return Clip(motion.name, rotations, path, motion.fps)


def _holding_moves(slips: np.ndarray, contact: np.ndarray, fps: float) -> np.ndarray:
    """The small, smooth moves (T, 3) of one foot that best cancel its slips, by least squares.

    `slips` (T - 1, 2, 3) are the unwanted steps of its ankle and toes, weighted by `contact`.
    """
    stiffness, pull = contact.sum(axis=(1, 2)) + 0.02, (contact * slips).sum(axis=1)
    diagonal = np.convolve(stiffness, [1, 1]) + 0.02 / (_RELEASE * fps) ** 2
    forces = np.diff(pull, axis=0, prepend=0, append=0)
    return solveh_banded([np.append(0, -stiffness), diagonal], forces)
