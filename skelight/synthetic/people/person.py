"""One body of a body bank: its proportions, and putting it into a pose."""

from dataclasses import dataclass

import numpy as np

from skelight.bodies import armature
from skelight.bodies.armature import LEGS
from skelight.bodies.rotations import from_vectors
from skelight.geometry.vectors import unit
from skelight.synthetic.people.body_bank import BONES, FINGERS, HEAD, PARENTS, BodyBank

# The bones that carry Kinect's joints, and how far along and ahead of them those lie. The trunk's
# joints are as high as SMPL's, and nearer the middle of the body than a spine is.
_JOINT_BONES = np.array([0, 1, 4, HEAD, 7, 8, 9, 22, 11, 12, 13, 25, *LEGS.ravel()])
_ALONG, _AHEAD = np.array([[0.55, 0.6, 0, 0.27, *16 * [0]], [0.06, 0.17, 0, 0.17, *16 * [0]]])
# Trunk, neck, head, collar, upper arm, forearm, hand, thigh, shin, foot.
_KINDS = np.array([0] * 4 + [1, 2] + [3, 4, 5, 6] * 2 + [7, 8, 9, 9] * 2 + [6] * 6)
#: The limb of a held object, which moves with the body but is no part of it.
NO_LIMB = -1


@dataclass
class SkinnedMesh:
    """A skinned mesh in the A-pose. `limbs` (V,) are rows of `joints.LIMBS`, or `NO_LIMB`."""

    vertices: np.ndarray
    faces: np.ndarray
    weights: np.ndarray
    limbs: np.ndarray


@dataclass
class Posed:
    """A mesh in a pose.

    Attributes:
        rest: (V, 3) the vertices in the A-pose, in which parts are labelled.
        rotations: (20, 3, 3) each joint's rotation from the T-pose.
    """

    vertices: np.ndarray
    faces: np.ndarray
    limbs: np.ndarray
    joints: np.ndarray
    rotations: np.ndarray
    rest: np.ndarray
    rest_joints: np.ndarray


class Person:
    """A body in the A-pose. `meshes` starts with its skin; clothes change that and add more.

    It is the bank's body `row`, moved by `share` of the way towards the body `other`.
    """

    def __init__(self, bank: BodyBank, row: int, other: int = 0, share: float = 0.0) -> None:
        sizes = np.ptp(bank.heads[[row, other], :, 1], axis=1)
        towards = float(share * sizes[0] / sizes[1])
        vertices, self.smoothed, self.heads, self.tails = (
            (1 - share) * values[row] + towards * values[other]
            for values in (bank.vertices, bank.smoothed, bank.heads, bank.tails)
        )
        self.bank, self.to_t_pose = bank, bank.to_t_pose[row]
        self.height = float(np.ptp(vertices[:, 1]))
        self.meshes = [SkinnedMesh(vertices, bank.faces, bank.weights, bank.limbs)]
        self.stretches = np.tile(np.eye(3), (len(BONES), 1, 1))

    def reproportion(self, rng: np.random.Generator, cartoon: bool) -> None:
        """Lengthen and thicken each kind of bone, a little or as a cartoonist would."""
        lengths, girths = np.exp(rng.normal(0, 0.16 if cartoon else 0.05, (2, 10)))
        lengths[[4, 5]] *= np.exp(rng.normal(0, 0.15 if cartoon else 0.04))
        if cartoon:
            lengths[[7, 8]] *= rng.uniform(0.55, 1.2)
            lengths[1] *= rng.uniform(0.3, 1.3)
            girths[[4, 5, 7, 8]] *= rng.uniform(0.6, 1.35)
            for kind, most in ((2, 1.0), (6, 0.5), (9, 0.4)):
                size = np.exp(rng.uniform(-0.3 * most, most))
                lengths[kind], girths[kind] = (
                    size * lengths[kind] ** 0.5,
                    size * girths[kind] ** 0.5,
                )
        axes = unit(self.tails - self.heads)
        along = axes[:, :, None] * axes[:, None]
        self.stretches = (
            along * lengths[_KINDS, None, None] + (np.eye(3) - along) * girths[_KINDS, None, None]
        )
        self.stretches[:4, 2] *= np.exp(rng.normal(0, 0.12 if cartoon else 0.05))

    def t_posed(self) -> tuple[np.ndarray, np.ndarray]:
        """The heads and the tails (22, 3) of the armature's bones."""
        rotations = self.to_t_pose @ self.stretches
        heads = armature.posed_heads(self.heads, rotations, PARENTS)
        tails = heads + (rotations @ (self.tails - self.heads)[..., None])[..., 0]
        return heads[: len(armature.BONES)], tails[: len(armature.BONES)]

    def posed(self, local: np.ndarray, grips: np.ndarray) -> Posed:
        """In the armature's `local` rotations, with each hand's fingers bent by `grips` radians."""
        curls = np.zeros((*FINGERS.shape, 3))
        curls[..., 2] = (grips * [-1, 1])[:, None]
        world = armature.to_world(np.vstack([local, from_vectors(curls.reshape(-1, 3))]), PARENTS)
        rotations = world @ self.to_t_pose @ self.stretches
        heads = armature.posed_heads(self.heads, rotations, PARENTS)
        matrices = armature.transforms(self.heads, rotations, heads)
        spans = (self.tails - self.heads)[_JOINT_BONES]
        rest_joints = self.heads[_JOINT_BONES] + _ALONG[:, None] * spans
        rest_joints[:, 2] += _AHEAD * spans[:, 1]
        own = matrices[_JOINT_BONES]
        starts = np.cumsum([0, *(len(mesh.vertices) for mesh in self.meshes)])
        return Posed(
            np.vstack([armature.skin(p.vertices, p.weights, matrices) for p in self.meshes]),
            np.vstack([p.faces + start for p, start in zip(self.meshes, starts, strict=False)]),
            np.concatenate([mesh.limbs for mesh in self.meshes]),
            np.vecdot(own[..., :3], rest_joints[:, None]) + own[..., 3],
            world[armature.OF_JOINT],
            np.vstack([mesh.vertices for mesh in self.meshes]),
            rest_joints,
        )
