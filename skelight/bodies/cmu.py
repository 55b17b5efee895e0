"""Motion in the ASF/AMC files of the CMU motion capture database."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from skelight.bodies import armature
from skelight.bodies.animation import Animation, affine
from skelight.bodies.rotations import from_vectors
from skelight.errors import SkelightError, error_context, unreadable_as

FRAME_RATE = 120.0
_SOURCES = (
    *("root", "lowerback", "upperback", "thorax", "upperneck", "head"),
    *(f"{side}{name}" for side in "lr" for name in ("clavicle", "humerus", "radius", "hand")),
    *(f"{side}{name}" for side in "lr" for name in ("femur", "tibia", "foot", "toes")),
)
_SPLAY = np.radians(20)  # of each leg in the files' zero pose


@dataclass
class CapturedPoses:
    """`poses` (T, 22, 3, 3) are the armature's world rotations; `path` (T, 3) is in leg lengths."""

    poses: np.ndarray
    path: np.ndarray


@dataclass
class _Bone:
    axes: Rotation
    channels: list[str]
    length: float = 0.0
    direction: tuple[float, ...] = (0, 0, 0)
    parent: str | None = None


def skeleton_file(clip: Path) -> Path:
    """The ASF file beside a clip: its namesake, its subject's, or the folder's only one."""
    found = {p.stem: p for p in clip.parent.iterdir() if p.suffix.lower() == ".asf"}
    for stem in (clip.stem, subject_of(clip), *(found if len(found) == 1 else ())):
        if stem in found:
            return found[stem]
    raise SkelightError(f"{clip}: it needs {subject_of(clip)}.asf beside it")


def subject_of(clip: Path) -> str:
    return clip.stem.split("_")[0]


def find_clips(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() == ".amc")


def read_motion(clip: Path, stride: int = 1) -> CapturedPoses:
    """Every `stride`-th frame of an AMC file, on the bones of `armature`."""
    bones, world, root = _read_frames(clip, stride)
    poses = np.stack([world[name].as_matrix() for name in _SOURCES], axis=1)
    for leg, sign in zip(armature.LEGS, (1, -1), strict=True):
        poses[:, leg] = poses[:, leg] @ from_vectors(np.array([0, 0, sign * _SPLAY]))
    return CapturedPoses(poses, root / (bones["lfemur"].length + bones["ltibia"].length))


def read_animation(clip: Path) -> Animation:
    """An AMC file on its own bones."""
    bones, world, root = _read_frames(clip, 1)
    names = list(bones)
    parents = np.array([names.index(b.parent) if b.parent else -1 for b in bones.values()])
    heads = np.zeros((len(names), 3))
    for node, bone in enumerate(bones.values()):
        heads[parents == node] = heads[node] + bone.length * np.array(bone.direction)
    rotations = np.stack([world[name].as_matrix() for name in names], axis=1)
    positions = armature.posed_heads(heads, rotations, parents) + root[:, None]
    rest = affine(heads, Rotation.identity(len(names)))
    frames = affine(positions, Rotation.from_matrix(rotations, assume_valid=True))
    return Animation(clip.stem, names, parents, rest, frames, FRAME_RATE)


def _read_frames(
    clip: Path, stride: int
) -> tuple[dict[str, _Bone], dict[str | None, Rotation], np.ndarray]:
    """The skeleton's bones, their world rotations in each frame, and the root's path (T, 3)."""
    with error_context(clip), unreadable_as("AMC"):
        frames = re.split(r"(?m)^\s*\d+\s*$", clip.read_text("latin-1"))[1::stride]
    source = skeleton_file(clip)
    with error_context(source), unreadable_as("ASF"):
        bones = _read_bones(source.read_text("latin-1"))
    with error_context(clip), unreadable_as("AMC"):
        if not frames:
            raise SkelightError("it holds no frames")
        rows = [{w[0]: w[1:] for w in map(str.split, frame.splitlines()) if w} for frame in frames]
        world: dict[str | None, Rotation] = {None: Rotation.identity(len(rows))}
        for name, bone in bones.items():
            angles = _channels(rows, name, bone, "r")
            own = bone.axes * Rotation.from_euler("xyz", angles, degrees=True) * bone.axes.inv()
            world[name] = world[bone.parent] * own
        return bones, world, _channels(rows, "root", bones["root"], "t")


def _channels(rows: list[dict[str, list[str]]], name: str, bone: _Bone, kind: str) -> np.ndarray:
    """(T, 3) a bone's angles (`r`) or translation (`t`), with zero where it has no freedom."""
    values = np.zeros((len(rows), 3))
    for column, channel in enumerate(bone.channels):
        if channel[0] == kind:
            try:
                values[:, "xyz".index(channel[1])] = [row[name][column] for row in rows]
            except LookupError as error:
                raise SkelightError(f"a frame lacks {name}; is the file cut off?") from error
    return values


def _read_bones(text: str) -> dict[str, _Bone]:
    """By name, parents first."""
    head, hierarchy = text.split(":hierarchy")
    root, *blocks = (
        {w[0]: w[1:] for w in map(str.split, block.splitlines()) if w}
        for block in head.split("begin")
    )
    described = {
        block["name"][0]: _Bone(
            Rotation.from_euler("xyz", np.array(block["axis"][:3], float), degrees=True),
            block.get("dof", []),
            float(block["length"][0]),
            tuple(map(float, block["direction"][:3])),
        )
        for block in blocks
    }
    if missing := set(_SOURCES[1:]) - described.keys():
        raise SkelightError(f"it is no CMU skeleton: it lacks {', '.join(sorted(missing))}")
    bones = {"root": _Bone(Rotation.identity(), [word.lower() for word in root["order"]])}
    for parent, *children in filter(None, map(str.split, hierarchy.splitlines())):
        for child in children:
            bones[child] = described[child]
            bones[child].parent = parent
    return bones
