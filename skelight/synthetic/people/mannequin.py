"""A mannequin of capsules and a simple walk, for examples and tests. It needs no body model."""

from pathlib import Path

import numpy as np

from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.armature import ARMS, LEGS
from skelight.bodies.rotations import from_vectors
from skelight.export.bvh import write_bvh
from skelight.rigging.layouts import MIXAMO
from skelight.rigging.retargeting import Clip
from skelight.rigging.rig import PersonRig
from skelight.synthetic.people.remeshing import surface_nets

# Each joint's position and radius in metres: the trunk, the left arm and the left leg.
_TRUNK = [(0, 0.98, 0, 0.11), (0, 1.1, 0, 0.1), (0, 1.47, -0.01, 0.05), (0, 1.6, 0.02, 0.095)]
_ARM = [(0.18, 1.39, 0, 0.056), (0.195, 1.11, -0.02, 0.045)]
_ARM += [(0.2, 0.87, 0.03, 0.03), (0.2, 0.77, 0.05, 0.028)]
_LEG = [(0.085, 0.9, 0, 0.09), (0.075, 0.5, 0.01, 0.058)]
_LEG += [(0.055, 0.08, -0.02, 0.043), (0.05, 0.035, 0.12, 0.038)]
_CHEST = [(0.05, 1.03, 0, 0.095), (0.055, 1.32, 0.005, 0.105)]
_TO_RIGHT = np.array([-1, 1, 1, 1])
_BALLS = np.vstack([_TRUNK, _ARM, _ARM * _TO_RIGHT, _LEG, _LEG * _TO_RIGHT])
#: (20, 3) the mannequin's true joints. It faces +Z with Y up.
JOINTS = _BALLS[:, :3]
_BOX = 0.62, 1.8, 0.38
_FILLET = 0.006
_STEP_FRAMES = 16


def mannequin(voxel: float = 0.012) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and faces of one surface, with the arms fused to the sides as in a scan."""
    corner = np.array([-0.3, -0.04, -0.16])
    grid = corner + voxel * np.moveaxis(np.indices([int(n / voxel) for n in _BOX]), 0, -1)
    capsules = np.array([*_BALLS[tree.EDGES], _CHEST, _CHEST * _TO_RIGHT])
    occupancy = np.zeros(grid.shape[:3])
    for start, end in capsules:
        span = end - start
        along = ((grid - start[:3]) @ span[:3] / (span[:3] @ span[:3])).clip(0, 1)
        balls = start + along[..., None] * span
        distances = np.linalg.norm(grid - balls[..., :3], axis=-1) - balls[..., 3]
        occupancy += np.exp(-distances / _FILLET)
    vertices, faces = surface_nets(-np.log(occupancy))
    return corner + voxel * vertices, faces


def write_walk(path: Path) -> None:
    """Four steps of a stiff walk, as BVH."""
    rig = PersonRig(MIXAMO, JOINTS[None], tree.rotations_from(JOINTS)[None], _BALLS[:, 3], (), 30)
    phases = np.pi * (np.arange(4 * _STEP_FRAMES)[:, None] / _STEP_FRAMES + [0, 1])
    pitches, rolls = np.zeros((2, len(phases), len(armature.BONES), 3))
    pitches[:, LEGS[:, 0], 0] = -0.4 * np.sin(phases) - 0.1
    pitches[:, LEGS[:, 1], 0] = 0.1 + 0.9 * np.cos(phases + 0.3).clip(0) ** 2
    pitches[:, ARMS[:, 1], 0] = 0.5 * np.sin(phases)
    rolls[:, ARMS[:, 1], 2], rolls[:, ARMS[:, 2], 1] = (-1.2, 1.2), (-0.4, 0.4)
    world = armature.to_world(from_vectors(pitches) @ from_vectors(rolls))
    # The root moves so that the foot which bears the weight stays where it is.
    ankles = (armature.posed_heads(rig.heads, world) - rig.heads[0])[:, LEGS[:, 2]]
    steps = -np.diff(ankles[..., 2], axis=0, prepend=ankles[:1, :, 2]).min(axis=1)
    heights = rig.heads[LEGS[0, 2], 1] - ankles[..., 1].min(axis=1)
    write_bvh(
        rig, Clip("walk", world, np.column_stack([0 * steps, heights, steps.cumsum()]), 30), path
    )


def write_person(path: Path) -> None:
    """The mannequin on a square of floor, in the mesh format that the file's ending names."""
    import trimesh

    floor = trimesh.Trimesh(
        [[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 0, -1]], [[0, 1, 2], [0, 2, 3]]
    )
    trimesh.util.concatenate([trimesh.Trimesh(*mannequin()), floor]).export(path)


#: The files that `skelight.synthetic.example` writes for these names.
EXAMPLES = {"person": write_person, "walk": write_walk}
