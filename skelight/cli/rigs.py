"""The options for rigs, and the one animation that a folder of frames gives."""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skelight.bodies.clip_files import files_of
from skelight.cli.job import Job
from skelight.cli.terminal import complain, say
from skelight.errors import SkelightError, error_context
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder
from skelight.results.formats import RIG_SUFFIXES
from skelight.results.ledger import sha256_of
from skelight.results.reports import Report
from skelight.rigging.rig import check_frame_rate, read_motions
from skelight.skeleton import Rig, Skeleton

_ANIMATIONS = ("motion.bvh", "motion.glb")
_UNSOLVED = "before_sequence"


def rigging_of(options: argparse.Namespace, kind: str, suffixes: list[str]) -> dict[str, Any]:
    """The arguments for `Rig` that the user gave, checked before any work is done."""
    given = {k: v for k in ("bones", "motion", "fps") if (v := getattr(options, k)) is not None}
    if given and not (kind == "human" and set(RIG_SUFFIXES) & set(suffixes)):
        raise SkelightError("bones, motion and fps are for the kind human, as glb or bvh")
    check_frame_rate(options.fps)
    read_motions(options.motion, options.fps)
    return given


def rigging_stamp(rigging: dict[str, Any]) -> dict[str, Any]:
    """Those arguments with the hashes of their files, so that a changed clip is noticed."""
    clips = [[clip.name, *map(sha256_of, files_of(clip))] for clip in rigging.get("motion", ())]
    return rigging | ({"motion": clips} if clips else {})


def animations_of(scans: dict[Path, Path], job: Job, out: Path) -> dict[Report, list[Path]]:
    """Each folder's animation, and its frames in order: `f2` comes before `f10`."""
    if (".bvh" not in job.suffixes and "fps" not in job.rigging) or "motion" in job.rigging:
        return {}
    return reports_per_folder(scans, _ANIMATIONS, job, out)


def reports_per_folder(
    scans: dict[Path, Path], files: tuple[str, ...], job: Job, out: Path
) -> dict[Report, list[Path]]:
    """A report of those `files` for each folder with several scans, and its scans in order."""
    folders = defaultdict(list)
    for file in sorted(scans, key=_by_numbers):
        folders[file.parent.resolve(), scans[file].parent].append(file)
    folders_with_frames = {key: frames for key, frames in folders.items() if len(frames) > 1}
    places = [place for _, place in folders_with_frames]
    animations = {}
    for (folder, place), frames in folders_with_frames.items():
        report = Report(out, [(place / name).as_posix() for name in files], frames, job.force)
        if places.count(place) > 1 or report.is_of_other_inputs:
            longer = Path(*folder.parts[-len(place.parts) - 1 :])
            names = [(longer / name).as_posix().lstrip("/") for name in files]
            report = Report(out, names, frames, job.force)
        report.check(allow_edited=True)
        animations[report] = frames
    return animations


def write_animation(
    report: Report, frames: list[Entry | None], folder: OutputFolder, job: Job
) -> None:
    """Solve the frames as one body, write their motion, and rewrite each frame's own files."""
    bvh, glb = report.names
    found = [entry for entry in frames if entry]
    try:
        with report.writing() as drafts, error_context(drafts / bvh):
            if len(found) < 2:
                raise SkelightError("it needs two frames with a body")
            given = [_unsolved(folder.result(entry)) if entry else None for entry in frames]
            rig = Rig(given, **job.rigging)
            rig.save(drafts / bvh)
            rig.save(drafts / glb, folder.cloud(found[0]))
        for entry, solved in zip(frames, rig.frames, strict=True):
            # A frame that someone has corrected stays as they left it.
            if (
                entry
                and not (entry.corrections or folder.review(entry).edits)
                and not np.array_equal(folder.result(entry).nodes, solved.nodes)
            ):
                assert isinstance(solved, Skeleton)
                report.notes += folder.save(entry, solved, folder.cloud(entry), job.force)
        say(f"all {len(frames)} frames -> {folder.path / bvh}, .glb")
    except SkelightError as error:
        complain(str(error))
    for note in report.notes:
        complain(note)


def _unsolved(frame: Skeleton) -> Skeleton:
    """A frame as it was found by itself. The provenance keeps it, so no rerun smooths twice."""
    assert frame.body is not None
    own = {"nodes": frame.nodes, "radii": frame.radii, "rotations": frame.body.rotations}
    if frame.provenance.get("edits"):
        return frame
    own = frame.provenance.setdefault(_UNSOLVED, {name: own[name].tolist() for name in own})
    body = replace(frame.body, rotations=own["rotations"])
    return replace(frame, nodes=own["nodes"], radii=own["radii"], body=body)


def _by_numbers(path: Path) -> list[Any]:
    return [int(word) if n % 2 else word for n, word in enumerate(re.split(r"([0-9]+)", path.name))]
