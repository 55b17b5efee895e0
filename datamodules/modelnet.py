"""ModelNet40 (Wu et al. 2015), as meshes, as HDF5 or resampled."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import DatasetNotFoundError, error_context, unreadable_as
from skelight.geometry.up import to_y_up
from skelight.io import read

from .base import CloudDataModule
from .items import Item, Loaded, hold_out
from .layouts import unpacked

_LAYOUTS = _SHARDS, _LISTING, _MESHES = "ply_data_{}[0-9].h5", "modelnet40_{}.txt", "*/{}/[!.]*.off"


class ModelNet40(CloudDataModule):
    """Every edition is rotated to Y up, and keeps the official split. A category is a class.

    Args:
        root: the folder of any one edition, or the folder that its archive was unpacked in.
        val_share: the share of each class's training shapes that validates.
        points: the most points per shape.
    """

    def __init__(
        self,
        root: str = "data/modelnet40",
        val_share: float = 0.1,
        points: int = 1024,
        **kwargs: Any,
    ) -> None:
        super().__init__(points=points, **kwargs)
        self.root, self.val_share = Path(root).expanduser(), val_share

    def find(self) -> dict[str, list[Item]]:
        self.root = unpacked(self.root, *(layout.format("test") for layout in _LAYOUTS))
        found = {"train": list[Item](), "val": [], "test": self._listed("test")}
        train = self._listed("train")
        for category in sorted({item.category for item in train}):
            own = [item for item in train if item.category == category]
            for split, items in zip(
                ("train", "val"), hold_out(own, self.val_share, self.split_seed), strict=True
            ):
                found[split] += items
        return found

    def load(self, item: Item) -> Loaded:
        file = item.files[0]
        if item.key:
            return Loaded(Cloud(_shard(file, file.stat().st_ctime_ns)[int(item.key[0])]))
        cloud = read(file)
        return Loaded(
            Cloud(cloud.points @ to_y_up("z"), cloud.faces) if file.suffix == ".off" else cloud
        )

    def _listed(self, split: str) -> list[Item]:
        if shards := sorted(self.root.glob(_SHARDS.format(split))):
            return [item for shard in shards for item in self._in_shard(shard, split)]
        if (listing := self.root / _LISTING.format(split)).exists():
            names = listing.read_text().split()
            return [
                _item(name, self.root / name.rpartition("_")[0] / f"{name}.txt") for name in names
            ]
        if meshes := sorted(self.root.glob(_MESHES.format(split))):
            return [_item(mesh.stem, mesh) for mesh in meshes]
        looked_for = f"<class>/{split}/*.off, ply_data_{split}0.h5, or modelnet40_{split}.txt"
        obtain = "download ModelNet40 from modelnet.cs.princeton.edu, and unpack it there."
        raise DatasetNotFoundError("ModelNet40", self.root.absolute(), looked_for, obtain)

    def _in_shard(self, shard: Path, split: str) -> list[Item]:
        listing = self.root / f"ply_data_{split}_{shard.stem[-1]}_id2file.json"
        with error_context(listing), unreadable_as("JSON"):
            names = json.loads(listing.read_bytes())
        return [_item(Path(name).stem, shard, row) for row, name in enumerate(names)]


def _item(name: str, file: Path, *key: int) -> Item:
    return Item(name, name.rpartition("_")[0], (file,), key)


@lru_cache(8)
def _shard(path: Path, changed: int) -> np.ndarray:
    with error_context(path), unreadable_as("HDF5"), h5py.File(path) as file:
        return file["data"][:]
