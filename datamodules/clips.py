"""A folder of CMU clips as a source of poses, split by subject."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from skelight.bodies import armature, cmu
from skelight.bodies.rotations import from_vectors
from skelight.errors import DatasetNotFoundError

from .items import Item

_MOST_POSES = 200_000
_BYTES_PER_FRAME = 700


def clips_by_split(
    folder: Path | None, subjects: Mapping[str, Sequence[str]]
) -> dict[str, list[Path]]:
    """`subjects` names those of some splits, and `train` has all others."""
    clips = cmu.find_clips(folder) if folder else []
    found = {"train": clips}
    for split, names in subjects.items():
        wanted = {str(name).lstrip("0") for name in names}
        found[split] = [clip for clip in clips if cmu.subject_of(clip).lstrip("0") in wanted]
        found["train"] = [clip for clip in found["train"] if clip not in found[split]]
        if folder and not (found[split] if wanted else clips):
            looked_for = f"AMC clips of the {split} subjects {', '.join(map(str, names))}"
            obtain = f"download them from mocap.cs.cmu.edu, or change --data.{split}_subjects."
            raise DatasetNotFoundError(
                "CMU motion", folder.absolute(), looked_for, obtain, "motions"
            )
    return found


def pose_items(clips: Sequence[Path], count: int) -> list[Item]:
    """`count` frames spread evenly over the clips. With no clips, items with no files."""
    frames = [(clip, frame) for clip in clips for frame in range(len(_poses(clip)))]
    if not frames:
        return [Item(str(n), "pose") for n in range(count)]
    chosen = (frames[n * len(frames) // count] for n in range(count))
    return [Item(f"{c.stem}-{n}", "pose", (cmu.skeleton_file(c), c), (n,)) for c, n in chosen]


def pose_of(item: Item) -> np.ndarray | None:
    """The local rotations (22, 3, 3) of an item whose last file and first key name a frame."""
    return _poses(item.files[-1])[int(item.key[0])] if item.files else None


def captured_poses(clips: Sequence[Path]) -> np.ndarray:
    """(T, 22, 3, 3) local rotations, with every heading taken out."""
    stride = 1 + sum(clip.stat().st_size for clip in clips) // (_BYTES_PER_FRAME * _MOST_POSES)
    each = [armature.to_local(cmu.read_motion(clip, stride).poses) for clip in clips]
    poses = np.concatenate([np.empty((0, len(armature.BONES), 3, 3)), *each])
    headings = np.arctan2(poses[:, 0, 2, 0], poses[:, 0, 0, 0])
    poses[:, 0] = from_vectors(np.outer(headings, [0, 1, 0])) @ poses[:, 0]
    return poses


@lru_cache(64)
def _poses(clip: Path) -> np.ndarray:
    return armature.to_local(cmu.read_motion(clip).poses)
