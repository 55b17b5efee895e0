"""The 22 bones that poses are written for, under Mixamo's names, and linear blend skinning.

A pose is a rotation (22, 3, 3) per bone, from a T-pose with the palms down, in the body's axes.
"""

import numpy as np

from skelight.bodies.joints import MIRROR, SIDES

BONES = (
    "Hips",
    "Spine",
    "Spine1",
    "Spine2",
    "Neck",
    "Head",
    *(f"{side}{name}" for side in SIDES for name in ("Shoulder", "Arm", "ForeArm", "Hand")),
    *(f"{side}{name}" for side in SIDES for name in ("UpLeg", "Leg", "Foot", "ToeBase")),
)
PARENTS = np.array([-1, 0, 1, 2, 3, 4, 3, 6, 7, 8, 3, 10, 11, 12, 0, 14, 15, 16, 0, 18, 19, 20])
TRUNK, ARMS, LEGS = np.arange(6), np.arange(6, 14).reshape(2, 4), np.arange(14, 22).reshape(2, 4)
MIRRORED = np.concatenate([TRUNK, *ARMS[::-1], *LEGS[::-1]])
#: The bone that each of Kinect's joints rotates with.
OF_JOINT = np.array([0, 2, 3, 5, 7, 8, 9, 9, 11, 12, 13, 13, *LEGS.ravel()])


def mirrored(pose: np.ndarray) -> np.ndarray:
    """Swap left and right in a pose (..., 22, 3, 3), of local or of world rotations."""
    return pose[..., MIRRORED, :, :] * np.outer(MIRROR, MIRROR)


def to_world(local: np.ndarray, parents: np.ndarray = PARENTS) -> np.ndarray:
    """Compose local rotations (..., B, 3, 3) down the tree. Parents come before their children."""
    world = local.copy()
    for bone, parent in enumerate(parents.tolist()):
        if parent >= 0:
            world[..., bone, :, :] = world[..., parent, :, :] @ local[..., bone, :, :]
    return world


def to_local(world: np.ndarray, parents: np.ndarray = PARENTS) -> np.ndarray:
    """The inverse of `to_world`: rotations (..., B, 3, 3) relative to each bone's parent."""
    return np.where(parents[:, None, None] < 0, world, world[..., parents, :, :].mT @ world)


def posed_heads(heads: np.ndarray, world: np.ndarray, parents: np.ndarray = PARENTS) -> np.ndarray:
    """Forward kinematics: move `heads` (B, 3) by `world` (..., B, 3, 3). The root stays put."""
    offsets = heads - heads[..., parents, :]
    posed = (world[..., parents, :, :] @ offsets[..., None])[..., 0]
    for bone, parent in enumerate(parents.tolist()):
        posed[..., bone, :] = (
            heads[..., bone, :] if parent < 0 else posed[..., bone, :] + posed[..., parent, :]
        )
    return posed


def transforms(heads: np.ndarray, world: np.ndarray, posed: np.ndarray) -> np.ndarray:
    """(B, 3, 4) that rotate each bone about its head and carry that to `posed`."""
    return np.concatenate([world, posed[..., None] - world @ heads[..., None]], axis=-1)


def blend(weights: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """(V, 3, 4) from weights (V, B) and the bones' matrices (B, 3, 4)."""
    return (weights @ matrices.reshape(-1, 12).astype(weights.dtype)).reshape(-1, 3, 4)


def skin(vertices: np.ndarray, weights: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Linear blend skinning of `vertices` (V, 3), by `weights` (V, B) and `matrices` (B, 3, 4)."""
    own = blend(weights, matrices)
    return np.einsum("vij,vj->vi", own[..., :3], vertices) + own[..., 3]
