"""The options for rigs, and the one animation that a folder of frames gives."""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from skelight.bodies.cmu import read_motion
from skelight.cli.outputs import RIG_SUFFIXES
from skelight.errors import SkelightError, error_context
from skelight.rigging.rig import check_frame_rate
from skelight.skeleton import Rig, Skeleton

_TAKE = "motion.bvh"


def rigging_of(options: argparse.Namespace, kind: str, suffixes: list[str]) -> dict[str, Any]:
    """The arguments for `Rig` that the user gave, checked before any work is done."""
    given = {k: v for k in ("bones", "motion", "fps") if (v := getattr(options, k)) is not None}
    if given and not (kind == "human" and set(RIG_SUFFIXES) & set(suffixes)):
        raise SkelightError("bones, motion and fps are for the kind human, as glb or bvh")
    check_frame_rate(options.fps)
    if options.motion:
        read_motion(options.motion)
    return given


def takes_of(names: dict[Path, Path]) -> dict[str, list[Path]]:
    """Each folder's animation, and its frames in order: `f2` comes before `f10`."""
    takes = defaultdict(list)
    for source in sorted(names, key=_by_numbers):
        takes[names[source].with_name(_TAKE).as_posix()].append(source)
    return {
        name: frames
        for name, frames in takes.items()
        if len(frames) > 1 and len({frame.parent.resolve() for frame in frames}) == 1
    }


def write_take(frames: list[Path | None], rigging: dict[str, Any], path: Path) -> None:
    """A frame that gave no skeleton repeats the one before, so that the timing holds."""
    found = [frame for frame in frames if frame]
    held = found[:1]
    for frame in frames if len(found) > 1 else ():
        held.append(frame or held[-1])
    try:
        with error_context(path):
            if len(found) < 2:
                raise SkelightError("it needs two frames with a body")
            Rig([Skeleton.load(frame) for frame in held[1:]], **rigging).save(path)
        print(f"all {len(frames)} frames -> {path}")
    except SkelightError as error:
        print(f"skelight: {error}", file=sys.stderr)


def _by_numbers(path: Path) -> list[Any]:
    return [int(word) if n % 2 else word for n, word in enumerate(re.split(r"([0-9]+)", path.name))]
