"""Biovision's BVH, for motion."""

from pathlib import Path
from urllib.parse import quote

import numpy as np

from skelight.bodies import armature
from skelight.bodies.rotations import as_rotation
from skelight.core.marks import MARK
from skelight.core.skeleton_data import SkeletonData
from skelight.errors import SkelightError
from skelight.rigging.retargeting import Clip
from skelight.rigging.rig import PersonRig, RigData
from skelight.runtime.atomic import atomic_write

_ORDERS = ("ZXY", "ZYX", "XYZ", "XZY", "YXZ", "YZX")
_NEEDLESS_JUMP = 5.0  # degrees by which another order must be steadier, to replace the usual one
_END = 0.6  # a last bone's length, in its parent's


def write_bvh_files(rig: RigData, path: Path) -> None:
    """A BVH holds one person in one clip. The first goes to `path`, and the others beside it.

    Their names are like `scan.person2.bvh` and `scan.walk.bvh`.
    """
    for number, person in enumerate(rig.people):
        for index, clip in enumerate(person.clips[:-1] or person.clips):
            tags = [f"person{number + 1}"] * bool(number)
            tags += [quote(clip.name, " ")] * bool(index)
            with atomic_write(path.with_stem(".".join([path.stem, *tags]))) as temporary:
                write_bvh(person, clip, temporary)


def write_pose(skeleton: SkeletonData, path: Path) -> None:
    """The scanned pose of a skeleton's one person."""
    person, *others = RigData(skeleton).people
    if others:
        raise SkelightError("it has several people; `.rig().save(...)` writes a BVH for each")
    write_bvh(person, person.clips[-1], path)


def write_bvh(rig: PersonRig, clip: Clip, path: Path) -> None:
    """One person in one clip. All angles are zero in the T-pose."""
    layout, columns = rig.layout, [clip.path]
    offsets = rig.heads - rig.heads[layout.parents]
    local = armature.to_local(clip.rotations, layout.parents)

    def block(bone: int) -> list[str]:
        order, angles = continuous_angles(local[:, bone])
        columns.append(angles.round(5))
        channels = " ".join(f"{axis}rotation" for axis in order)
        lines = [f"OFFSET {_numbers(offsets[bone])}", f"CHANNELS 3 {channels}"]
        if bone == 0:
            lines = [MARK, f"CHANNELS 6 Xposition Yposition Zposition {channels}"]
        children = np.flatnonzero(layout.parents == bone).tolist()
        lines += [line for child in children for line in block(child)]
        if not children:
            end = layout.axes[bone, :, 1] * _END * np.linalg.norm(offsets[bone])
            lines += ["End Site", "{", f"\tOFFSET {_numbers(end)}", "}"]
        title = f"{'JOINT' if bone else 'ROOT'} {layout.names[bone]}"
        return [title, "{", *(f"\t{line}" for line in lines), "}"]

    hierarchy, frames = block(0), np.hstack(columns)
    motion = ["MOTION", f"Frames: {len(frames)}", f"Frame Time: {1 / clip.fps:.7f}"]
    path.write_text("\n".join(["HIERARCHY", *hierarchy, *motion, *map(_numbers, frames), ""]))


def continuous_angles(rotations: np.ndarray) -> tuple[str, np.ndarray]:
    """Euler angles (T, 3) in degrees for `rotations` (T, 3, 3), and their order.

    Angles jump near gimbal lock, as ZXY's do at a knee bent by 90 degrees. So the order is the one
    whose largest step between frames is least.
    """
    angles = {order: _unwrapped(rotations, order) for order in _ORDERS}
    jumps = {order: np.abs(np.diff(own, axis=0)).max(initial=0) for order, own in angles.items()}
    best = min(_ORDERS, key=lambda order: jumps[order] + _NEEDLESS_JUMP * (order != _ORDERS[0]))
    return best, angles[best]


def _unwrapped(rotations: np.ndarray, order: str) -> np.ndarray:
    """An Euler filter: of the two sets of angles of a rotation, keep to the one that is nearer."""
    angles = as_rotation(rotations).as_euler(order, degrees=True, suppress_warnings=True)
    twins = 180 + angles * [1, -1, 1]
    steps = (
        np.abs((own[1:] - angles[:-1] + 180) % 360 - 180).sum(axis=1) for own in (twins, angles)
    )
    is_twin = np.append(0, np.less(*steps)).cumsum() % 2 == 1
    return np.unwrap(np.where(is_twin[:, None], twins, angles), period=360, axis=0)


def _numbers(values: np.ndarray) -> str:
    """With no exponents, which some readers refuse."""
    return " ".join(np.format_float_positional(value, 9, trim="0") for value in values)
