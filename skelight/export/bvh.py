"""Biovision's BVH, for motion."""

import warnings
from pathlib import Path

import numpy as np

from skelight.bodies import armature
from skelight.bodies.rotations import as_rotation
from skelight.core.marks import MARK
from skelight.rigging.rig import RigData

_CHANNELS = "Zrotation Xrotation Yrotation"
_END = 0.6  # a last bone's length, in its parent's


def write_bvh(rig: RigData, path: Path) -> None:
    """The rig's first clip. All angles are zero in the T-pose."""
    layout, clip, order = rig.layout, rig.clips[0], list[int]()
    offsets = rig.heads - rig.heads[layout.parents]

    def block(bone: int) -> list[str]:
        order.append(bone)
        lines = [f"OFFSET {_numbers(offsets[bone])}", f"CHANNELS 3 {_CHANNELS}"]
        if bone == 0:
            lines = [MARK, f"CHANNELS 6 Xposition Yposition Zposition {_CHANNELS}"]
        children = np.flatnonzero(layout.parents == bone).tolist()
        lines += [line for child in children for line in block(child)]
        if not children:
            end = layout.axes[bone, :, 1] * _END * np.linalg.norm(offsets[bone])
            lines += ["End Site", "{", f"\tOFFSET {_numbers(end)}", "}"]
        title = f"{'JOINT' if bone else 'ROOT'} {layout.names[bone]}"
        return [title, "{", *(f"\t{line}" for line in lines), "}"]

    hierarchy = block(0)
    local = as_rotation(armature.to_local(clip.rotations, layout.parents)[:, order])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # the angles are right all the same
        angles = local.as_euler("ZXY", degrees=True).reshape(len(clip.path), -1)
    frames = np.hstack([clip.path, np.unwrap(angles, period=360, axis=0).round(5)])
    motion = ["MOTION", f"Frames: {len(frames)}", f"Frame Time: {1 / clip.fps:.7f}"]
    path.write_text("\n".join(["HIERARCHY", *hierarchy, *motion, *map(_numbers, frames), ""]))


def _numbers(values: np.ndarray) -> str:
    """With no exponents, which some readers refuse."""
    return " ".join(np.format_float_positional(value, 9, trim="0") for value in values)
