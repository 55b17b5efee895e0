"""Other artists' rigged characters, to score on."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from skelight.bodies import armature
from skelight.bodies.characters import Character
from skelight.bodies.rotations import from_vectors
from skelight.core.cloud import Cloud
from skelight.errors import DatasetNotFoundError

from .bodies import BodyDataModule
from .clips import clips_by_split, pose_items, pose_of
from .items import Item, Loaded

_HEIGHT = 1.7
_character = lru_cache(8)(Character)


class RiggedCharacters(BodyDataModule):
    """Skinned GLB files, scaled to 1.7 m, posed by CMU clips, and rotated at random.

    Their truth is their own rigs' shoulders, elbows, wrists, hips, knees and ankles.

    Args:
        root: the folder of characters.
        motions: the folder of CMU clips.
        test_subjects: the subjects whose clips pose the test split.
        val_subjects: likewise for validation, which has the same characters.
        poses: per character and split.
    """

    def __init__(
        self,
        root: str = "data/rigged",
        motions: str = "data/cmu_mocap",
        test_subjects: tuple[str, ...] = ("05",),
        val_subjects: tuple[str, ...] = ("49",),
        poses: int = 100,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root, self.motions, self.poses = (
            Path(root).expanduser(),
            Path(motions).expanduser(),
            poses,
        )
        self.subjects = {"val": val_subjects, "test": test_subjects}

    def find(self) -> dict[str, list[Item]]:
        if not (files := sorted(self.root.glob("[!.]*.glb"))):
            obtain = "put skinned characters there, such as Mixamo's or Microsoft Rocketbox's."
            raise DatasetNotFoundError("Rigged characters", self.root.absolute(), "*.glb", obtain)
        clips = clips_by_split(self.motions, self.subjects)
        return {
            split: [
                Item(
                    f"{file.stem}/{n:03}-{pose.id}", file.stem, (file, *pose.files), (*pose.key, n)
                )
                for file in files
                for n, pose in enumerate(pose_items(clips[split], self.poses))
            ]
            for split in self.subjects
        }

    def load(self, item: Item) -> Loaded:
        character, local = _character(item.files[0]), pose_of(item)
        assert local is not None
        vertices, joints = character.posed(armature.to_world(local))
        rotation = from_vectors(np.random.default_rng(int(item.key[1])).normal(0, 3, 3))
        rotation *= _HEIGHT / np.ptp(character.vertices[:, 1])
        return Loaded(Cloud(vertices @ rotation, character.faces), joints=joints @ rotation)
