"""Moving a person's joint to where it belongs in the scan."""

from dataclasses import replace

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies import parts
from skelight.bodies.rotations import swing
from skelight.core.skeleton_data import SkeletonData
from skelight.errors import SkelightError
from skelight.geometry.vectors import unit

#: The two joints between which each one's bone runs. A limb's last joint turns with the one before.
_BONES = np.column_stack([tree.LIMBS[:, [0, 1, 2, 2]].ravel(), tree.LIMBS[:, [1, 2, 3, 3]].ravel()])


def with_joint_moved[S: SkeletonData](
    skeleton: S, points: np.ndarray | None, joint: int | str, to: np.ndarray
) -> S:
    """The bones on either side swing to follow, and so do the part labels if `points` are given."""
    if (body := skeleton.body) is None:
        raise SkelightError(f"only a person has joints to move, and this is {skeleton.kind}")
    row = _row_of(skeleton, joint)
    person, own = divmod(row, tree.JOINTS)
    rows = slice(person * tree.JOINTS, (person + 1) * tree.JOINTS)
    nodes, rotations, confidences = (
        values.copy() for values in (skeleton.nodes, body.rotations, body.confidences)
    )
    nodes[row], confidences[row] = to, 1
    if tree.bone_lengths(nodes[rows]).min() == 0:
        raise SkelightError("two joints of a bone cannot be in the same place")
    before, after = (np.diff(n[rows][_BONES], axis=1)[:, 0] for n in (skeleton.nodes, nodes))
    turned = np.flatnonzero(np.equal(_BONES, own).any(axis=1))
    rotations[rows][turned] = swing(before[turned], after[turned]) @ rotations[rows][turned]
    labels = body.labels
    if points is not None and labels is not None:
        is_own = (
            np.full(len(labels), True)
            if body.point_people is None
            else (body.point_people == person)
        )
        labels = np.where(is_own, _relabelled(points, labels, nodes[rows], own), labels)
    body = replace(body, rotations=rotations, confidences=confidences, labels=labels)
    return replace(skeleton, nodes=nodes, body=body)


def _row_of(skeleton: SkeletonData, joint: int | str) -> int:
    names = skeleton.names or []
    if isinstance(joint, str) and names.count(joint) > 1:
        raise SkelightError(f"several people have a joint {joint}; give its number")
    if joint not in (names if isinstance(joint, str) else range(len(skeleton.nodes))):
        raise SkelightError(f"there is no joint {joint}")
    return names.index(joint) if isinstance(joint, str) else joint


def _relabelled(
    points: np.ndarray, labels: np.ndarray, joints: np.ndarray, joint: int
) -> np.ndarray:
    """Slide the band of a joint within a limb to its new place, between its two bones' parts."""
    if joint not in tree.LIMBS[1:, 1:3]:
        return labels
    before, after = tree.JOINTS + parts.BONE_ENDS.searchsorted([joint, joint + 1])
    rows = np.flatnonzero(np.isin(labels, [before, joint, after]))
    directions = unit(np.diff(joints[joint - 1 : joint + 2], axis=0))
    along = (points[rows] - joints[joint]) @ directions.T
    is_past = along.sum(axis=1) > 0
    band = parts.BAND_SHARES[joint] * tree.bone_lengths(joints)[parts.BAND_BONES[joint] - 1]
    is_in_band = np.abs(np.where(is_past, along[:, 1], along[:, 0])) < band
    labels = labels.copy()
    labels[rows] = np.where(is_in_band, joint, np.where(is_past, after, before))
    return labels
