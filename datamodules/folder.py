"""A folder of the user's own clouds and meshes."""

import csv
from pathlib import Path
from typing import Any

from skelight.errors import DatasetNotFoundError, SkelightError, error_context, unreadable_as
from skelight.io import READERS, read
from skelight.io.folders import find_clouds

from .base import CloudDataModule
from .columns import attach_labels
from .items import Item, Loaded, hold_out, split_three_ways

_SPLIT_FILE = "splits.csv"


class Folder(CloudDataModule):
    """Every file of a known format, at any depth. Its first subfolder names its category.

    `scan.labels` beside `scan.ply` gives an integer per point. `predict` covers all files.

    Args:
        root: the folder.
        split_file: a table with the columns `file` and `split` (train, val or test); by default
            `splits.csv` in the folder, if there is one. Only the files that it lists are used.
        val_share: the share that validates, if the split file names none.
        test_share: the share that tests, if there is no split file.
    """

    def __init__(
        self,
        root: str = "data/scans",
        split_file: str | None = None,
        val_share: float = 0.1,
        test_share: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root = Path(root).expanduser()
        self.split_file = Path(split_file).expanduser() if split_file else None
        self.val_share = val_share
        self.test_share = test_share

    def find(self) -> dict[str, list[Item]]:
        listing = self.split_file or self.root / _SPLIT_FILE
        files = [file for file in find_clouds(self.root) if file.resolve() != listing.resolve()]
        if not files:
            formats = f"files that end in {', '.join(READERS)}"
            obtain = "put your scans or meshes there."
            raise DatasetNotFoundError("A folder of scans", self.root.absolute(), formats, obtain)
        items = [self._item(file) for file in files]
        if self.split_file or listing.exists():
            found = self._listed({item.id: item for item in items}, listing)
        else:
            found = split_three_ways(items, self.val_share, self.test_share, self.split_seed)
        return found | {"predict": [item for split in found.values() for item in split]}

    def load(self, item: Item) -> Loaded:
        cloud = read(item.files[0])
        for file in item.files[1:]:
            attach_labels(cloud, file)
        return Loaded(cloud)

    def _item(self, file: Path) -> Item:
        name, labels = file.relative_to(self.root), file.with_suffix(".labels")
        category = name.parts[0] if len(name.parts) > 1 else "scan"
        return Item(name.as_posix(), category, (file, labels) if labels.exists() else (file,))

    def _listed(self, items: dict[str, Item], listing: Path) -> dict[str, list[Item]]:
        found: dict[str, list[Item]] = {"train": [], "val": [], "test": []}
        with error_context(listing), unreadable_as("a table"):
            lines = [
                line for line in listing.read_text("utf-8-sig").splitlines() if line.strip(",; \t")
            ]
            delimiter = max(",;\t", key=lines[0].count)
            header, *rows = (
                [c.strip() for c in row] for row in csv.reader(lines, delimiter=delimiter)
            )
            header = [name.lower() for name in header]
            if not {"file", "split"} <= set(header):
                raise SkelightError("its first line must name the columns file and split")
            for row in rows:
                name = row[header.index("file")].replace("\\", "/").removeprefix("./")
                split = row[header.index("split")].lower()
                if split not in found:
                    raise SkelightError(f"{name} has the split {split!r}, not train, val or test")
                if name not in items:
                    raise SkelightError(f"{name} is listed twice, or is no scan in {self.root}")
                found[split].append(items.pop(name))
        if not found["val"]:
            found["train"], found["val"] = hold_out(found["train"], self.val_share, self.split_seed)
        return found
