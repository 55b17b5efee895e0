"""Moving estimated joints so that their bones have given lengths, or a person's proportions."""

import numpy as np
from scipy.special import expit

from skelight.bodies import joints as tree
from skelight.geometry.vectors import unit

#: (19, 20) takes joints to bones.
INCIDENCE = np.eye(tree.JOINTS)[1:] - np.eye(tree.JOINTS)[tree.PARENTS[1:]]
_ROUNDS = 6
# (2, 2, 3) the bones of the arms and of the legs, on the left and on the right.
_LIMB_BONES = tree.LIMBS[1:, 1:].reshape(2, 2, 3) - 1
# The usual log ratios of upper arm to forearm, and of thigh to shin.
_USUAL_RATIOS = np.array([0.1, -0.05])
# An expected error is a distance in space, before refinement. This much of its square is variance
# along the bone.
_ALONG_THE_BONE = 1 / 6


def in_proportion(joints: np.ndarray, errors: np.ndarray, spread: float) -> np.ndarray:
    """`joints` (20, 3) with equally long left and right limbs, divided more as people's are.

    A straight limb in a sleeve hardly shows where it bends. So the log ratio of its two long bones
    becomes the posterior mean under a normal prior with the standard deviation `spread`. Each
    joint moves in proportion to the square of its entry of `errors` (20,).
    """
    lengths = tree.bone_lengths(joints).clip(1e-6)
    precisions = 1 / (np.abs(INCIDENCE) @ errors**2)[_LIMB_BONES]
    limbs = np.average(lengths[_LIMB_BONES], axis=1, weights=precisions)
    variances = (_ALONG_THE_BONE / precisions.sum(axis=1) / limbs**2)[:, :2]
    ratios, variance = np.log(limbs[:, 0] / limbs[:, 1]), variances.sum(axis=1)
    ratios += (_USUAL_RATIOS - ratios) * variance / (variance + spread**2)
    limbs[:, :2] = limbs[:, :2].sum(axis=1, keepdims=True) * expit(np.outer(ratios, [1, -1]))
    lengths[_LIMB_BONES] = limbs[:, None]
    return with_bone_lengths(joints[None], lengths, errors[None] ** 2)[0]


def with_bone_lengths(joints: np.ndarray, lengths: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Project `joints` (T, 20, 3) onto bones of these `lengths` (19,), by Gauss-Newton steps.

    Each joint moves in proportion to its entry of `variances` (T, 20).
    """
    joints, pulls = joints.copy(), variances[..., None] * INCIDENCE.T
    for _ in range(_ROUNDS):
        directions = unit(INCIDENCE @ joints)
        system = (INCIDENCE @ pulls) * (directions @ directions.mT) + 1e-12 * np.eye(len(lengths))
        forces = np.linalg.solve(system, (lengths - tree.bone_lengths(joints))[..., None])
        joints += pulls @ (forces * directions)
    spans = unit(INCIDENCE @ joints) * lengths[:, None]
    for bone, (parent, child) in enumerate(tree.EDGES):
        joints[:, child] = joints[:, parent] + spans[:, bone]
    return joints
