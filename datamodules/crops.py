"""Scans of crop plants whose stems and leaves people have labelled."""

import csv
import re
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.organs import labels_of, organs_of
from skelight.core.survey import NO_LEAF
from skelight.errors import DatasetNotFoundError, error_context, unreadable_as
from skelight.io import read

from .base import CloudDataModule
from .items import Item, Loaded

_MEASURED_GROUP = "maize_area"
_DAY = re.compile(r"_D\d+$")


class Crops(CloudDataModule):
    """For scoring alone: in each group, the plants go to `val` and `test` in turn, by name.

    A scan is `<group>/<plant>.txt`, or `<group>/<plant>_D<day>.txt` in a time series. It has the
    columns x, y, z and organ: -1 for the pot, 0 for the stem, and 1 and up for the leaves.

    Args:
        root: holds a folder per group. `<root>_leaf_areas.csv` beside it, with the columns `plant`
            and `area_m2`, may give the measured leaves of the group `maize_area`.
        points: the most points per scan; by default all.
    """

    def __init__(self, root: str = "data/crops", points: int | None = None, **kwargs: Any) -> None:
        super().__init__(points=points, **kwargs)
        self.root = Path(root).expanduser().absolute()

    def find(self) -> dict[str, list[Item]]:
        if not (scans := sorted(self.root.glob("[!.]*/[!.]*.txt"))):
            obtain = "docs/crops.md names the sources and gives the layout to put them in."
            raise DatasetNotFoundError("Crops", self.root, "<group>/<plant>.txt", obtain)
        areas = self.root.with_name(f"{self.root.name}_leaf_areas.csv")
        found: dict[str, list[Item]] = {"val": [], "test": []}
        plants: dict[str, dict[str, int]] = {}
        for scan in scans:
            group = scan.parent.name
            ranks = plants.setdefault(group, {})
            rank = ranks.setdefault(_DAY.sub("", scan.stem), len(ranks))
            files = (scan, areas) if group == _MEASURED_GROUP and areas.exists() else (scan,)
            found[("val", "test")[rank % 2]].append(Item(f"{group}/{scan.stem}", group, files))
        return found

    def load(self, item: Item) -> Loaded:
        cloud = read(item.files[0], attributes=["organ"])
        organs = organs_of(cloud.attributes["organ"], "organ")
        truth = {"labels": labels_of(organs), "leaves": np.where(organs > 0, organs, NO_LEAF)}
        areas = []
        for table in item.files[1:]:
            with error_context(table), unreadable_as("a table of leaf areas"):
                rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
                areas = [float(r["area_m2"]) for r in rows if r["plant"] == item.files[0].stem]
        leaf_area = np.array([sum(areas)]) if areas else None
        return Loaded(Cloud(cloud.points, attributes=truth), leaf_area=leaf_area)
