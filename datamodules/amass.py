"""Subsets of AMASS (Mahmood et al. 2019), in its SMPL+H or SMPL-X edition."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from skelight.bodies.smpl import find_model, load_model
from skelight.errors import error_context, unreadable_as
from skelight.geometry.up import to_y_up

from .items import Item, Loaded
from .registered import RegisteredBodies, labelled_mesh

_POSE_PIECES = ("root_orient", "pose_body", "pose_jaw", "pose_eye", "pose_hand")
_FRAME_STEP = 10


class AMASS(RegisteredBodies):
    """Every tenth frame of the clips under `root`. A clip's folder is its subject."""

    title = "AMASS"
    obtain = "register at amass.is.tue.mpg.de, and unpack a subset there."

    def listed(self) -> list[Item]:
        items = []
        for clip in self.files("*.npz"):
            if not clip.name.endswith(("_poses.npz", "_stageii.npz")):
                continue
            poses, _, gender = _clip(clip)
            files = clip, find_model(self.models, gender, joints=poses.shape[1] // 3)
            name, category = f"{clip.parent.name}/{clip.stem}", type(self).__name__.lower()
            items += [
                Item(f"{name}-{n}", category, files, (n,))
                for n in range(0, len(poses), _FRAME_STEP)
            ]
        return items

    def load(self, item: Item) -> Loaded:
        (poses, betas, _), model = _clip(item.files[0]), item.files[1]
        vertices, joints = load_model(model).posed(betas, poses[int(item.key[0])])
        return labelled_mesh(model, vertices @ to_y_up("z"), joints @ to_y_up("z"))


class CMU(AMASS):
    """The CMU subset of AMASS."""

    title = "AMASS's CMU subset"


class DanceDB(AMASS):
    """The DanceDB subset of AMASS, on which the paper measures its joints."""

    title = "AMASS's DanceDB subset"


@lru_cache(4)
def _clip(path: Path) -> tuple[np.ndarray, np.ndarray, str]:
    with error_context(path), unreadable_as("an AMASS clip"), np.load(path) as clip:
        is_split = set(_POSE_PIECES) <= set(clip)  # then `poses` may have either order
        poses = np.hstack([clip[key] for key in _POSE_PIECES]) if is_split else clip["poses"]
        return poses, clip["betas"], clip["gender"].astype(str).item().lower()
