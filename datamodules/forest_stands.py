"""Forest plots to score on: generated ones with exact truth, and scans with a field inventory."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.stand import TREE_COLUMNS
from skelight.errors import DatasetNotFoundError, error_context, unreadable_as
from skelight.io import read
from skelight.synthetic.forest import generate_stand

from .base import CloudDataModule
from .items import Item, Loaded

_FIRST_SEEDS = {"val": 0, "test": 100}
_FIELD_NAMES = {"z": "ground_z", "diameter": "dbh"}


class GeneratedStands(CloudDataModule):
    """For scoring alone: stands on a slope, scanned by casting rays, each `bare` and `in_leaf`.

    Args:
        val: validation stands.
        test: test stands.
        trees: per stand.
        degrees: between the scanner's rays.
        points: the most points per scan; by default all.
    """

    def __init__(
        self,
        val: int = 2,
        test: int = 3,
        trees: int = 9,
        degrees: float = 0.1,
        points: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(points=points, **kwargs)
        self.counts, self.trees, self.degrees = {"val": val, "test": test}, trees, degrees

    def find(self) -> dict[str, list[Item]]:
        return {
            split: [
                Item(f"{season}/{seed}", season, key=(seed, self.trees, repr(self.degrees)))
                for season in ("bare", "in_leaf")
                for seed in range(first, first + self.counts[split])
            ]
            for split, first in _FIRST_SEEDS.items()
        }

    def load(self, item: Item) -> Loaded:
        seed, in_leaf = int(item.key[0]), item.category == "in_leaf"
        stand = generate_stand(seed, self.trees, in_leaf, degrees=self.degrees)
        truth = {"labels": stand.labels, "objects": stand.point_trees.astype(np.int32)}
        return Loaded(Cloud(stand.points, attributes=truth), trees=stand.inventory)


class FieldPlots(CloudDataModule):
    """For scoring alone: scans of plots in metres, with Z up, whose stems were listed. All test.

    Args:
        root: holds `plots/<plot>.laz`, in any format of cloud, and `stems.csv`. That has a row for
            each stem, with the columns `plot`, `x` and `y`, and any of `ground_z`, `dbh`, `height`,
            `volume` and `trunk_volume`. A plot without a row is left out.
        points: the most points per scan; by default all.
    """

    def __init__(self, root: str = "data/forest", points: int | None = None, **kwargs: Any) -> None:
        super().__init__(points=points, **kwargs)
        self.root = Path(root).expanduser().absolute()

    def find(self) -> dict[str, list[Item]]:
        table, scans = self.root / "stems.csv", sorted(self.root.glob("plots/[!.]*"))
        if not (scans and table.exists()):
            obtain = "docs/forest.md gives the layout to put your plots in."
            raise DatasetNotFoundError("FieldPlots", self.root, "plots/ and stems.csv", obtain)
        listed = [scan for scan in scans if len(_trees_of(table, scan.stem))]
        return {"test": [Item(scan.stem, scan.stem, (scan, table)) for scan in listed]}

    def load(self, item: Item) -> Loaded:
        scan, table = item.files
        return Loaded(Cloud(read(scan).points), trees=_trees_of(table, item.id))


def _trees_of(table: Path, plot: str) -> np.ndarray:
    """(T, 7) the plot's rows, in `TREE_COLUMNS`. What was not measured is NaN."""
    with error_context(table), unreadable_as("a table of stems"):
        names = [_FIELD_NAMES.get(name, name) for name in TREE_COLUMNS[2:]]
        return np.array(
            [
                [float(row["x"]), float(row["y"]), *(float(row.get(n) or "nan") for n in names)]
                for row in csv.DictReader(table.read_text("utf-8-sig").splitlines())
                if row["plot"] == plot
            ]
        )
