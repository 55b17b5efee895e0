"""ShapeNet, in whichever of its editions the folder holds."""

import csv
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import DatasetNotFoundError, SkelightError, error_context, unreadable_as
from skelight.io import read

from .base import CloudDataModule
from .columns import attach_labels, read_columns
from .items import EmptyShapeError, Item, Loaded, hold_out, split_three_ways
from .layouts import unpacked

SYNSETS = {
    "airplane": "02691156",
    "bag": "02773838",
    "cap": "02954340",
    "car": "02958343",
    "chair": "03001627",
    "earphone": "03261776",
    "guitar": "03467517",
    "knife": "03624134",
    "lamp": "03636649",
    "laptop": "03642806",
    "motorbike": "03790512",
    "mug": "03797390",
    "pistol": "03948459",
    "rifle": "04090263",
    "rocket": "04099429",
    "skateboard": "04225987",
    "table": "04379243",
}
_LAYOUTS = (
    "data-split/all-train.txt with pointclouds/<synset>/<id>.ply (Point2Skeleton), "
    "train_test_split/ (ShapeNetPart), <synset>/<id>/model.obj (ShapeNetCore v1) or "
    "<synset>/<id>/models/model_normalized.obj (v2)"
)
_OBTAIN = (
    "unpack data.zip from the README of github.com/clinplayer/Point2Skeleton, or request "
    "ShapeNet/ShapeNetCore at huggingface.co. ShapeNet is for non-commercial research."
)


class ShapeNet(CloudDataModule):
    """Point2Skeleton's clouds, ShapeNetCore v1 or v2 meshes, or ShapeNetPart.

    Args:
        root: the edition's folder, or the folder that its archive was unpacked in.
        categories: names, or eight-digit synsets.
        val_share: the share of shapes for validation, where the edition has no such split.
    """

    def __init__(
        self,
        root: str = "data/shapenet",
        categories: tuple[str, ...] = ("airplane", "chair", "lamp"),
        val_share: float = 0.05,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root = Path(root).expanduser()
        self.val_share = val_share
        if unknown := [name for name in categories if name not in SYNSETS and not name.isdigit()]:
            raise SkelightError(f"unknown categories {unknown}; use a synset or {list(SYNSETS)}")
        self.categories = {SYNSETS.get(name, name): name for name in categories}

    def find(self) -> dict[str, list[Item]]:
        self.root = unpacked(self.root, "data-split", "train_test_split", *self.categories)
        if (self.root / "data-split").is_dir():
            found = self._point2skeleton()
        elif (self.root / "train_test_split").is_dir():
            found = self._part()
        else:
            found = self._core()
        present = {item.category for items in found.values() for item in items if item.files}
        if missing := [name for name in self.categories.values() if name not in present]:
            name = f"ShapeNet ({', '.join(missing)})"
            raise DatasetNotFoundError(name, self.root.absolute(), _LAYOUTS, _OBTAIN)
        return found

    def load(self, item: Item) -> Loaded:
        if not item.files or _has_no_vertices(item.files[0]):
            raise EmptyShapeError(item.id)
        path = item.files[0]
        if path.suffix == ".txt":
            table = read_columns(path, 7)
            return Loaded(Cloud(table[:, :3], attributes={"labels": table[:, 6].astype(np.int64)}))
        cloud = read(path)
        if path.suffix == ".pts":
            attach_labels(cloud, item.files[1])
        return Loaded(cloud)

    def _point2skeleton(self) -> dict[str, list[Item]]:
        found = {}
        for split in ("train", "test"):
            with error_context(listing := self.root / "data-split" / f"all-{split}.txt"):
                names = listing.read_text("utf-8-sig", errors="replace").split()
            found[split] = [
                self._item(name, self.root / "pointclouds" / f"{name}.ply")
                for name in names
                if name.split("/")[0] in self.categories
            ]
        found["train"], found["val"] = hold_out(found["train"], self.val_share, self.split_seed)
        return found

    def _part(self) -> dict[str, list[Item]]:
        found: dict[str, list[Item]] = {}
        for split in ("train", "val", "test"):
            listing = self.root / "train_test_split" / f"shuffled_{split}_file_list.json"
            with error_context(listing), unreadable_as("a list of shapes"):
                names = [entry.split("/")[1:] for entry in json.loads(listing.read_bytes())]
            found[split] = [
                self._item(f"{synset}/{model}", *self._part_files(self.root / synset, model))
                for synset, model in names
                if synset in self.categories
            ]
        return found

    @staticmethod
    def _part_files(folder: Path, model: str) -> list[Path]:
        if (folder / "points").is_dir():
            return [folder / "points" / f"{model}.pts", folder / "points_label" / f"{model}.seg"]
        return [folder / f"{model}.txt"]

    def _core(self) -> dict[str, list[Item]]:
        items = []
        for synset in self.categories:
            for folder in sorted((self.root / synset).glob("[!.]*/")):
                v2 = folder / "models" / "model_normalized.obj"
                mesh = v2 if v2.parent.is_dir() else folder / "model.obj"
                files = [mesh] if mesh.exists() else []  # some were published without one
                items.append(self._item(f"{synset}/{folder.name}", *files))
        listing = self.root / "all.csv"
        if not listing.exists():
            return split_three_ways(items, self.val_share, 0.2, self.split_seed)
        with error_context(listing), unreadable_as("a table of synsetId, modelId and split"):
            rows = csv.DictReader(listing.read_text("utf-8-sig").splitlines())
            splits = {f"{row['synsetId']:0>8}/{row['modelId']}": row["split"] for row in rows}
        return {
            split: [item for item in items if splits.get(item.id) == split]
            for split in ("train", "val", "test")
        }

    def _item(self, name: str, *files: Path) -> Item:
        return Item(name, self.categories[name.split("/")[0]], files)


def _has_no_vertices(file: Path) -> bool:
    return file.suffix == ".obj" and not re.search(rb"(?m)^\s*v\s", file.read_bytes())
