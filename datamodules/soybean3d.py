"""Soybean3D (Zhang et al.): LiDAR scans of soybean stems, with forks marked by its authors."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from skelight.errors import DatasetNotFoundError, error_context, unreadable_as
from skelight.io import read

from .base import CloudDataModule
from .items import Item, Loaded

_FORKS = "forks.csv"
_COLUMNS = ("x", "y", "z", "angle_deg")


class Soybean3D(CloudDataModule):
    """For scoring alone: in order of name, the plants go to `val` and `test` in turn.

    Args:
        root: holds `<plant>.txt` in metres, and `forks.csv` with `plant,x,y,z,angle_deg`.
        points: the most points per plant; by default all.
    """

    def __init__(
        self, root: str = "data/soybean3d", points: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(points=points, **kwargs)
        self.root = Path(root).expanduser()

    def find(self) -> dict[str, list[Item]]:
        forks, scans = self.root / _FORKS, sorted(self.root.glob("[!.]*.txt"))
        if not (scans and forks.is_file()):
            raise DatasetNotFoundError(
                "Soybean3D",
                self.root.absolute(),
                f"<plant>.txt and {_FORKS}",
                "it is published with SCAG's code; docs/data.md gives the layout to put it in.",
            )
        items = [Item(scan.stem, "soybean", (scan, forks)) for scan in scans]
        return {"val": items[::2], "test": items[1::2]}

    def load(self, item: Item) -> Loaded:
        scan, forks = item.files
        with error_context(forks), unreadable_as("a table of forks"):
            rows = csv.DictReader(forks.read_text("utf-8-sig").splitlines())
            own = [
                [row[name] or "nan" for name in _COLUMNS] for row in rows if row["plant"] == item.id
            ]
            table = np.array(own, float).reshape(-1, len(_COLUMNS))
        return Loaded(read(scan), forks=table[:, :3], fork_angles=table[:, 3])
