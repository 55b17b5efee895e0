"""Soybean-MVS (Sun et al. 2023)."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import DatasetNotFoundError, SkelightError
from skelight.geometry.cleaning import cell_hashes, distinct_sample, grid_cells
from skelight.geometry.up import to_y_up

from .base import CloudDataModule
from .columns import read_columns
from .items import Item, Loaded

STEM, LEAF = 0, 1
_SCAN = re.compile(r"\d{8}_([A-Za-z]+\d+)")
_ORGAN_CLASSES = {"leaf": LEAF, "mainstem": STEM, "stem": STEM, "petiole": STEM}
_VOXELS_ACROSS = 500
_SCANS_THAT_SHOW_UP = 7


class SoybeanMVS(CloudDataModule):
    """The official files, one per organ, or reduced ones with rows of x y z instance class.

    The same plants recur on many dates, so the split is by variety. Labels are 0 stem, 1 leaf.
    Copies of the data set differ in which axis is up, and all are rotated to Y up.

    Args:
        root: a folder that holds the scans, at any depth.
        leaves: keep the leaves. Graph-SENet uses the stems alone.
        val_varieties: the varieties for validation.
        test_varieties: the varieties for testing. All others train.
        up: the files' up axis. By default the one along which the stems are longest.
    """

    def __init__(
        self,
        root: str = "data/soybean_mvs_4096",
        leaves: bool = False,
        val_varieties: tuple[str, ...] = ("DN253",),
        test_varieties: tuple[str, ...] = ("HN51",),
        up: Literal["x", "y", "z"] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root = Path(root).expanduser()
        self.leaves, self.up = leaves, up
        if shared := set(val_varieties) & set(test_varieties):
            raise SkelightError(f"{sorted(shared)} cannot both validate and test")
        self.splits = dict.fromkeys(val_varieties, "val") | dict.fromkeys(test_varieties, "test")

    def find(self) -> dict[str, list[Item]]:
        scans = [
            (folder.parent.name, "organs", tuple(sorted(folder.glob("[!.]*.txt"))))
            for folder in sorted(self.root.rglob("Annotations"))
            if "__MACOSX" not in folder.parts
        ] or [
            (file.stem, "reduced", (file,))
            for file in sorted(self.root.rglob("*.txt"))
            if _SCAN.match(file.stem)
        ]
        if not scans:
            raise DatasetNotFoundError(
                "Soybean-MVS",
                self.root.absolute(),
                "<date>_<variety>/Annotations/<organ>_<n>.txt, or reduced <date>_<variety>.txt",
                "follow the data statement of doi.org/10.3390/agriculture13071321.",
            )
        found: dict[str, list[Item]] = {"train": [], "val": [], "test": []}
        up = self.up or _up_of(scans[:: max(len(scans) // _SCANS_THAT_SHOW_UP, 1)])
        for name, layout, files in scans:
            if (named := _SCAN.match(name)) is None:
                raise SkelightError(f"the scan {name} is not named <date>_<variety>")
            item = Item(name, "soybean", files, (layout, self.leaves, up))
            found[self.splits.get(named[1], "train")].append(item)
        return found

    def load(self, item: Item) -> Loaded:
        if item.key[0] == "organs":
            points, labels = self._organs(item.files)
        else:
            table = read_columns(item.files[0], 5)
            points, labels = table[:, :3], table[:, 4].astype(np.int64)
        kept = (labels == STEM) | self.leaves
        upright = points[kept] @ to_y_up(str(item.key[2]))
        return Loaded(Cloud(upright, attributes={"labels": labels[kept]}))

    def _organs(self, files: tuple[Path, ...]) -> tuple[np.ndarray, np.ndarray]:
        classes = {file: _organ_class(file) for file in files}
        organs = {f: read_columns(f, 3)[:, :3] for f in files if self.leaves or classes[f] == STEM}
        if not organs:
            raise SkelightError("its Annotations folder has no stem files")
        points = np.concatenate(list(organs.values()))
        labels = np.concatenate([np.full(len(rows), classes[f]) for f, rows in organs.items()])
        # Every organ has 50,000 points whatever its size, so even the density out.
        voxels = grid_cells(points, np.ptp(points, axis=0).max() / _VOXELS_ACROSS)
        kept = distinct_sample(cell_hashes(voxels), len(points))
        return points[kept], labels[kept]


def _up_of(scans: list[tuple[str, str, tuple[Path, ...]]]) -> str:
    """The axis along which the stems of these scans, as (name, layout, files), spread the most."""
    shares = np.zeros(3)
    for _, layout, files in scans:
        for file in files:
            if layout == "reduced":
                table = read_columns(file, 5)
                stem = table[table[:, 4] == STEM, :3]
            elif file.name.lower().startswith("mainstem"):
                stem = read_columns(file, 3)[:, :3]
            else:
                continue
            if len(stem) > 1:
                shares += (spread := stem.std(axis=0)) / spread.sum()
    if not shares.max() > 0:
        raise SkelightError("no main stem shows which way is up; give --data.up")
    return "xyz"[shares.argmax()]


def _organ_class(file: Path) -> int:
    for organ, label in _ORGAN_CLASSES.items():
        if file.name.lower().startswith(organ):
            return label
    raise SkelightError(f"{file}: unknown organ; the known ones are {list(_ORGAN_CLASSES)}")
