"""Solving the frames of one person as one body, which moves smoothly on bones of fixed length."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from skelight.bodies import joints as tree
from skelight.bodies.confidence import error_of
from skelight.bodies.proportions import INCIDENCE, with_bone_lengths
from skelight.bodies.rotations import nearest_rotation
from skelight.core.skeleton_data import SkeletonData
from skelight.errors import SkelightError
from skelight.rigging.smoothing import smooth

_LEVER = 0.025  # body heights: a joint's error over this is its bone's error in radians
_SAME_PERSON = 0.035  # the RMS of log sizes by which two exact frames of one person may differ
_STEADY = 4  # frames on either side of a change of person


def solve_sequence[S: SkeletonData](frames: Sequence[S | None]) -> list[S]:
    """Smooth the joints and rotations of frames in order, and give every frame the same bones.

    Each joint counts by its confidence. A frame that is None is interpolated, or at either end
    repeats its neighbour; it gets a confidence of 0.

    Raises:
        SkelightError: if the frames are not all of one person.
    """
    known = np.flatnonzero([frame is not None for frame in frames])
    found = [frame for frame in frames if frame is not None]
    bodies = [frame.body for frame in found if frame.body is not None]
    if not bodies or len(bodies) < len(found):
        raise SkelightError("only a human skeleton has a rig")
    if any(body.people > 1 for body in bodies):
        raise SkelightError("a motion needs one person, but a frame shows several")
    if len({frame.unit for frame in found}) > 1:
        raise SkelightError("the frames are in different units")
    joints, radii = (np.array([getattr(f, name) for f in found]) for name in ("nodes", "radii"))
    errors = error_of(np.array([body.confidences for body in bodies]))  # in body heights
    _check_one_person(joints, radii, errors)
    rows = known - known[0]

    def smoothed(values: np.ndarray, own_errors: np.ndarray) -> np.ndarray:
        """(T, 20, D) from the first known frame to the last."""
        filled = np.zeros((rows[-1] + 1, *values.shape[1:]))
        bounds = np.full(filled.shape[:2], np.inf)
        filled[rows], bounds[rows] = values, own_errors
        return np.stack([smooth(filled[:, j], bounds[:, j]) for j in range(tree.JOINTS)], axis=1)

    positions = smoothed(joints, errors * np.median(tree.height(joints)))
    entries = np.array([body.rotations for body in bodies]).reshape(-1, tree.JOINTS, 9)
    rotations = smoothed(entries, errors / _LEVER).reshape(-1, tree.JOINTS, 3, 3)
    nearest = np.abs(np.arange(len(frames))[:, None] - known).argmin(axis=1)
    variances = gaussian_filter1d(errors[nearest[known[0] : known[-1] + 1]] ** 2, 2, axis=0)
    positions = with_bone_lengths(positions, _bone_lengths(joints, errors), variances)
    rotations, solved = nearest_rotation(rotations), []
    for number, source in enumerate(nearest):
        row, body = np.clip(number - known[0], 0, rows[-1]), bodies[source]
        body = replace(body, rotations=rotations[row])
        if frames[number] is None:
            body = replace(body, confidences=np.zeros(tree.JOINTS))
        own = {"nodes": positions[row], "radii": np.median(radii, axis=0), "body": body}
        solved.append(replace(found[source], **own))
    return solved


def _check_one_person(joints: np.ndarray, radii: np.ndarray, errors: np.ndarray) -> None:
    """Compare the frames' builds: the lengths and girths of trunk and limbs.

    A measured build drifts as a person turns, but it does not jump. So the frames are refused if
    most neighbours differ, or if one steady build gives way to another. The allowance grows with
    the frames' expected `errors` (T, 20).
    """
    lengths, count = tree.bone_lengths(joints), len(joints)
    long_bones = tree.LIMBS[1:, 1:3].reshape(2, 4) - 1
    sizes = [lengths[:, own].sum(axis=1) for own in (slice(None), slice(3), *long_bones)]
    sizes += [np.median(radii[:, own], axis=1) for own in (tree.LIMBS[0], tree.LIMB_JOINTS)]
    builds, noise = np.log(np.column_stack(sizes).clip(1e-30)), errors.mean(axis=1)

    def differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """In allowances."""
        distances = np.sqrt(np.mean((builds[first] - builds[second]) ** 2, axis=-1))
        return distances / (_SAME_PERSON + noise[first] + noise[second])

    def is_change(frame: int) -> bool:
        window = np.arange(max(frame - _STEADY, 0), min(frame + _STEADY, count))
        if len(window) < 2 * _STEADY < count:
            return False
        pairs, is_across = (
            differences(window[:, None], window),
            np.not_equal.outer(*[window < frame] * 2),
        )
        return bool(pairs[is_across].min() > max(1, 2 * pairs[~is_across].max()))

    jumps = 1 + np.flatnonzero(differences(np.arange(1, count), np.arange(count - 1)) > 1)
    if len(jumps) and (2 * len(jumps) >= count - 1 or any(map(is_change, jumps.tolist()))):
        raise SkelightError("the frames differ too much in size and build to be of one person")


def _bone_lengths(joints: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """(19,) each bone's median length over both sides, weighted by inverse variance."""
    lengths, weights = tree.bone_lengths(joints), 1 / (errors**2 @ np.abs(INCIDENCE).T)
    both = [np.vstack([own, own[:, tree.MIRRORED[1:] - 1]]) for own in (lengths, weights)]
    return np.quantile(both[0], 0.5, axis=0, weights=both[1], method="inverted_cdf")
