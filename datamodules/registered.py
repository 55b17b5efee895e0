"""What the data sets of body meshes share: the body model, and splitting by subject."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from skelight.bodies.smpl import load_model
from skelight.core.cloud import Cloud
from skelight.errors import DatasetNotFoundError

from .bodies import BodyDataModule
from .items import Item, Loaded, hold_out


class RegisteredBodies(BodyDataModule):
    """A subclass lists its meshes in `listed`, under ids that start `<subject>/`.

    Args:
        root: the data set's folder; by default its name under `data`.
        models: your SMPL, SMPL+H or SMPL-X file, or a folder with any of them at any depth.
        frames: the most frames to use, spread evenly. None uses all.
        split_by: `frame` is the paper's way, which puts each subject into every split.
        val_share: of the subjects or frames.
        test_share: likewise. A lone subject is all test.
    """

    title: ClassVar[str]
    obtain: ClassVar[str]

    def __init__(
        self,
        root: str | None = None,
        models: str = "data/body_models",
        frames: int | None = 2000,
        split_by: Literal["subject", "frame"] = "subject",
        val_share: float = 0.1,
        test_share: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root = Path(root or f"data/{type(self).__name__.lower()}").expanduser()
        self.models = Path(models).expanduser()
        self.frames, self.split_by = frames, split_by
        self.val_share, self.test_share = val_share, test_share

    def listed(self) -> list[Item]:
        raise NotImplementedError

    def chosen(self) -> list[Item]:
        items = self.listed()
        count = min(len(items), self.frames or len(items))
        return [items[(2 * n + 1) * len(items) // (2 * count)] for n in range(count)]

    def find(self) -> dict[str, list[Item]]:
        return self.split(self.chosen())

    def split(self, items: list[Item]) -> dict[str, list[Item]]:
        def group(item: Item) -> str:
            return person_of(item.id.split("/")[0]) if self.split_by == "subject" else item.id

        rest, test = hold_out(items, self.test_share, self.split_seed, group)
        if self.test_share == 1 or (self.test_share and not test):
            rest, test = [], items
        share = self.val_share / (1 - self.test_share) if rest else 0
        train, val = hold_out(rest, share, self.split_seed, group)
        # The split is in the key, for data whose labels may train but not test.
        marked = [replace(item, key=(*item.key, "test")) for item in test]
        return {"train": train, "val": val, "test": marked}

    def files(self, pattern: str) -> list[Path]:
        """Those at any depth, of which there must be some."""
        if not (found := sorted(p for p in self.root.rglob(pattern) if p.name[0] != ".")):
            raise DatasetNotFoundError(self.title, self.root.absolute(), pattern, self.obtain)
        return found


def person_of(folder: str) -> str:
    """One name for the folders of one person, whom AMASS files under each recording session.

    `18_19_Justin` and `20_21_Justin1` are both `justin`, and `Male1Walking_c3d` is `male1`.
    """
    for session in (r"(?:\d+_)+([a-z]+)\d*$", r"((?:fe)?male\d+)\D.*"):
        folder = re.sub(session, lambda found: found[1].lower(), folder, flags=re.IGNORECASE)
    return folder


def labelled_mesh(
    model_file: Path, vertices: np.ndarray, joints: np.ndarray | None = None
) -> Loaded:
    """A body model's vertices, with its faces and parts, and by default its regressed joints."""
    model = load_model(model_file)
    cloud = Cloud(vertices, model.faces, {"parts": model.parts})
    return Loaded(cloud, joints=model.joints_of(vertices) if joints is None else joints)
