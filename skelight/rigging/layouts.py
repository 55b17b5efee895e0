"""The two sets of bones that a rig can have, each placed from the 20 joints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skelight.bodies import armature, parts
from skelight.bodies import joints as tree
from skelight.bodies.joints import HEAD, HIP_CENTER, HIPS, SHOULDER_CENTER, SHOULDERS, SPINE
from skelight.bodies.rotations import frame_along, nearest_rotation, swing
from skelight.errors import SkelightError

_BACK = (0, 1, -0.08)  # the way up a standing back
_COLLAR = np.array([1, -0.5, 0])
_SKULL_BASE = np.array([0, -0.5, -0.3])  # from the Head joint, in neck lengths
_COLLAR_START = np.array([[0.34, -0.15, 0.03], [-0.34, -0.15, 0.03]])  # from the neck, in collars


@dataclass(frozen=True)
class Layout:
    """A tree of bones.

    Attributes:
        parents: (B,) each before its children.
        joints: (B,) the joint whose thickness and bone axes each bone has.
        moved_by: (B,) the bone of `bodies.armature` that rotates it in a clip.
        aims: for some bones, the child that they point at, and the way they point in the T-pose.
        chains: for each part, the bones that may own it, from the root outwards.
    """

    names: tuple[str, ...]
    parents: np.ndarray
    joints: np.ndarray
    moved_by: np.ndarray
    aims: dict[int, tuple[int, np.ndarray]]
    chains: tuple[tuple[int, ...], ...]

    @property
    def axes(self) -> np.ndarray:
        """(B, 3, 3) each bone's own axes in the T-pose, with Y along it."""
        return tree.BONE_AXES[self.joints]

    @cached_property
    def subtrees(self) -> np.ndarray:
        """(B, B) true where the column's bone is the row's, or hangs from it."""
        below = np.eye(len(self.parents), dtype=bool)
        for bone in reversed(range(1, len(self.parents))):
            below[self.parents[bone]] |= below[bone]
        return below

    @cached_property
    def limbs(self) -> np.ndarray:
        """(B,) each bone's row of `joints.LIMBS`. The collar bones belong to the trunk."""
        return np.where(np.isin(self.moved_by, armature.ARMS[:, 0]), 0, self.joints // 4)

    def place(self, joints: np.ndarray, rotations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bones' heads (B, 3), and world rotations that undo to an exact T-pose."""
        rotations = rotations.copy()
        pelvis = joints[SPINE] - joints[HIPS].mean(axis=0)
        rotations[HIP_CENTER] = _across(np.subtract(*joints[HIPS]), pelvis)
        heads, world = joints[self.joints], rotations[self.joints]
        if self is KINECT:  # with no collar bones, only the chest can level the shoulders
            chest = rotations[SHOULDER_CENTER, :, 1]
            world[SHOULDER_CENTER] = _across(np.subtract(*joints[SHOULDERS]), chest)
        else:
            _add_mixamos_own(heads, world, joints, rotations)
        for bone, (child, rest) in self.aims.items():
            world[bone] = swing(world[bone] @ rest, heads[child] - heads[bone]) @ world[bone]
        for end in np.flatnonzero(np.isin(self.joints, [*tree.HANDS, *tree.FEET])):
            world[end] = world[self.parents[end]]  # fingers and toes stay as they were scanned
        return heads, world


def layout_of(bones: str) -> Layout:
    if bones not in ("mixamo", "kinect"):
        raise SkelightError(f"bones must be mixamo or kinect, not {bones!r}")
    return MIXAMO if bones == "mixamo" else KINECT


def _across(x: np.ndarray, towards_y: np.ndarray) -> np.ndarray:
    return frame_along(np.cross(np.cross(x, towards_y), x), x)


def _add_mixamos_own(
    heads: np.ndarray, world: np.ndarray, joints: np.ndarray, rotations: np.ndarray
) -> None:
    """Three bones up the back, a neck, a head from the skull's base, and collar bones."""
    neck, collars = joints[SHOULDER_CENTER], armature.ARMS[:, 0]
    heads[1:4] = joints[SPINE] + np.outer([0, 0.3, 0.6], neck - joints[SPINE])
    heads[5] += rotations[HEAD] @ _SKULL_BASE * np.linalg.norm(joints[HEAD] - neck)
    reach = np.linalg.norm(joints[SHOULDERS] - neck, axis=1).max()
    heads[collars] = neck + reach * _COLLAR_START @ rotations[SHOULDER_CENTER].T
    world[[1, 4]] = nearest_rotation(
        rotations[[HIP_CENTER, SHOULDER_CENTER]] + rotations[[SPINE, HEAD]]
    )
    world[collars] = rotations[SHOULDER_CENTER]


def _straight(limbs: np.ndarray, joints: np.ndarray) -> dict[int, tuple[int, np.ndarray]]:
    """Aims for the upper and lower halves of limbs, given as rows of bones."""
    return {
        int(limb[n]): (int(limb[n + 1]), tree.BONE_AXES[joints[limb[n]], :, 1])
        for limb in limbs
        for n in (0, 1)
    }


def _chains(leaving: np.ndarray, parents: np.ndarray) -> list[tuple[int, ...]]:
    """`leaving` (20,) is the bone that starts at each joint."""
    chains = []
    for start, end in parts.ENDS.tolist():
        chain = [leaving[start]]
        if start == end and start not in (HIP_CENTER, HEAD):
            chain.insert(0, parents[leaving[start]])
        limb = tree.LIMBS[end // 4]
        if end in limb[2:] and end > HEAD:  # past an elbow or a knee, planes can tell on their own
            chain = list(dict.fromkeys(leaving[limb[1 : 3 + (end == limb[3])]]))
        chains.append(tuple(map(int, chain)))
    return chains


def _kinect() -> Layout:
    joints = np.arange(tree.JOINTS)
    aims = _straight(tree.LIMBS[1:], joints) | {SPINE: (SHOULDER_CENTER, np.array(_BACK))}
    chains = tuple(_chains(joints, tree.PARENTS))
    return Layout(tree.NAMES, tree.PARENTS, joints, armature.OF_JOINT, aims, chains)


def _mixamo() -> Layout:
    joints = np.array([0, 1, 1, 2, 2, 3, 4, 4, 5, 6, 8, 8, 9, 10, *tree.LIMBS[3:].ravel()])
    aims = _straight(np.vstack([armature.ARMS[:, 1:], armature.LEGS[:, :3]]), joints)
    aims |= {bone: (bone + 1, np.array(_BACK)) for bone in (1, 2, 3)}
    aims |= {6: (7, _COLLAR), 10: (11, _COLLAR * tree.MIRROR)}
    leaving = np.array([0, 1, 4, 5, 7, 8, 9, 9, 11, 12, 13, 13, *armature.LEGS.ravel()])
    chains = _chains(leaving, armature.PARENTS)
    for end, chain in {"": (1, 2, 3), "Left": (6,), "Right": (10,)}.items():
        name = f"ShoulderCenter-Shoulder{end}" if end else "Spine-ShoulderCenter"
        chains[parts.NAMES.index(name)] = chain
    names = tuple(f"mixamorig:{name}" for name in armature.BONES)
    return Layout(names, armature.PARENTS, joints, np.arange(len(names)), aims, tuple(chains))


KINECT, MIXAMO = _kinect(), _mixamo()
