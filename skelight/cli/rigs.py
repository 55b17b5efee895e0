"""The options for rigs, and the one animation that a folder of frames gives."""

import argparse
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from skelight.bodies.cmu import read_motion, skeleton_file
from skelight.cli.job import Job
from skelight.cli.terminal import complain, say
from skelight.errors import SkelightError, error_context
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder
from skelight.results.formats import RESULT, RIG_SUFFIXES
from skelight.results.ledger import sha256_of
from skelight.results.reports import Report
from skelight.rigging.rig import check_frame_rate
from skelight.skeleton import Rig, Skeleton

_ANIMATION = "motion.bvh"


def rigging_of(options: argparse.Namespace, kind: str, suffixes: list[str]) -> dict[str, Any]:
    """The arguments for `Rig` that the user gave, checked before any work is done."""
    given = {k: v for k in ("bones", "motion", "fps") if (v := getattr(options, k)) is not None}
    if given and not (kind == "human" and set(RIG_SUFFIXES) & set(suffixes)):
        raise SkelightError("bones, motion and fps are for the kind human, as glb or bvh")
    check_frame_rate(options.fps)
    if options.motion:
        read_motion(options.motion)
    return given


def rigging_stamp(rigging: dict[str, Any]) -> dict[str, Any]:
    """Those arguments with the hashes of their files, so that a changed clip is noticed."""
    if (motion := rigging.get("motion")) is None:
        return rigging
    return rigging | {"motion": [motion.name, *map(sha256_of, (motion, skeleton_file(motion)))]}


def animations_of(scans: dict[Path, Path], job: Job, out: Path) -> dict[Report, list[Path]]:
    """Each folder's animation, and its frames in order: `f2` comes before `f10`."""
    if ".bvh" not in job.suffixes or "motion" in job.rigging:
        return {}
    folders = defaultdict(list)
    for file in sorted(scans, key=_by_numbers):
        folders[file.parent.resolve(), scans[file].parent].append(file)
    folders_with_frames = {key: frames for key, frames in folders.items() if len(frames) > 1}
    places = [place for _, place in folders_with_frames]
    animations = {}
    for (folder, place), frames in folders_with_frames.items():
        report = Report(out, [(place / _ANIMATION).as_posix()], frames, job.force)
        if places.count(place) > 1 or report.is_of_other_inputs:
            name = Path(*folder.parts[-len(place.parts) - 1 :], _ANIMATION).as_posix()
            report = Report(out, [name.lstrip("/")], frames, job.force)
        report.check(allow_edited=True)
        animations[report] = frames
    return animations


def write_animation(
    report: Report, frames: list[Entry | None], folder: OutputFolder, rigging: dict[str, Any]
) -> None:
    """A frame that gave no skeleton repeats the one before, so that the timing holds."""
    found = [frame for frame in frames if frame]
    held = found[:1]
    for frame in frames if len(found) > 1 else ():
        held.append(frame or held[-1])
    name = report.names[0]
    try:
        with report.writing() as drafts, error_context(drafts / name):
            if len(found) < 2:
                raise SkelightError("it needs two frames with a body")
            skeletons = [Skeleton.load(folder.file(frame, RESULT)) for frame in held[1:]]
            Rig(skeletons, **rigging).save(drafts / name)
        say(f"all {len(frames)} frames -> {folder.path / name}")
    except SkelightError as error:
        complain(str(error))
    for note in report.notes:
        complain(note)


def _by_numbers(path: Path) -> list[Any]:
    return [int(word) if n % 2 else word for n, word in enumerate(re.split(r"([0-9]+)", path.name))]
