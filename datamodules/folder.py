"""A folder of the user's own clouds and meshes."""

import csv
import warnings
from pathlib import Path, PurePath
from typing import Any

from skelight.errors import DatasetNotFoundError, SkelightError, error_context, unreadable_as
from skelight.io import READERS, read
from skelight.io.folders import find_clouds

from .base import CloudDataModule
from .columns import attach_labels
from .items import Item, Loaded, hold_out, split_three_ways
from .layouts import first_twins, split_folder

_SPLIT_FILE = "splits.csv"


class Folder(CloudDataModule):
    """Every file of a known format, at any depth. Its first subfolder names its category.

    The split is that of the split file, or else that of folders named `train`, `val` and `test`,
    above or below the categories. Without either it is random, and keeps the files of one shape
    together. `scan.labels` beside `scan.ply` gives an integer per point.

    Args:
        root: the folder.
        split_file: a table with the columns `file` and `split` (train, val or test); by default
            `splits.csv` in the folder, if there is one. Only the files that it lists are used.
        val_share: the share that validates, if the given split has no such part.
        test_share: the share that tests, if no split is given.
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
        names = self._names(listing)
        in_folders = {name: split_folder(PurePath(name))[0] for name in names}
        # A lone `train` among other folders is a category.
        has_folders = all(in_folders.values()) or bool({"val", "test"} & {*in_folders.values()})
        if self.split_file or listing.exists():
            given = self._listed(set(names), listing)
            names = list(given)
        else:
            given = {name: s for name, s in in_folders.items() if s} if has_folders else {}
            if given and (outside := [name for name in names if name not in given]):
                _warn("are in no folder train, val or test, so only predict uses them", outside)
            if set(given.values()) == {"train"}:
                given = {}
        items = [self._item(name, has_folders) for name in names]
        return self._split(items, given) | {"predict": items}

    def load(self, item: Item) -> Loaded:
        cloud = read(item.files[0])
        for file in item.files[1:]:
            attach_labels(cloud, file)
        return Loaded(cloud)

    def scans(self) -> list[Path]:
        """The files to use. Those that skelight wrote are not among them."""
        return find_clouds(self.root)

    def _names(self, listing: Path) -> list[str]:
        found = self.scans() if self.root.is_dir() else []
        files = [file for file in found if file.resolve() != listing.resolve()]
        if not files:
            formats = f"files that end in {', '.join(READERS)}"
            obtain = "put your scans or meshes there."
            raise DatasetNotFoundError("A folder of scans", self.root.absolute(), formats, obtain)
        return [file.relative_to(self.root).as_posix() for file in files]

    def _item(self, name: str, has_split_folders: bool) -> Item:
        path, file = PurePath(name), self.root / name
        folders = split_folder(path)[1] if has_split_folders else path.parts[:-1]
        labels = file.with_suffix(".labels")
        files = (file, labels) if labels.exists() else (file,)
        return Item(name, folders[0] if folders else "scan", files)

    def _split(self, items: list[Item], given: dict[str, str]) -> dict[str, list[Item]]:
        twins = first_twins(self.root, [item.id for item in items])

        def shape_of(item: Item) -> str:
            return twins[item.id]

        seed = self.split_seed
        if not given:
            return split_three_ways(items, self.val_share, self.test_share, seed, shape_of)
        train, val, test = (
            [item for item in items if given.get(item.id) == split]
            for split in ("train", "val", "test")
        )
        trained = set(map(shape_of, train))
        if leaked := [item.id for item in val + test if shape_of(item) in trained]:
            _warn("have a twin among the given training files, which flatters their scores", leaked)
        if not val:
            train, val = hold_out(train, self.val_share, seed, shape_of)
        return {"train": train, "val": val, "test": test}

    def _listed(self, unlisted: set[str], listing: Path) -> dict[str, str]:
        """Each file's split, from the split file."""
        given = {}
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
            if not rows:
                raise SkelightError("it lists no file")
            for row in rows:
                name = row[header.index("file")].replace("\\", "/").removeprefix("./")
                split = row[header.index("split")].lower()
                if split not in ("train", "val", "test"):
                    raise SkelightError(f"{name} has the split {split!r}, not train, val or test")
                if name not in unlisted:
                    raise SkelightError(f"{name} is listed twice, or is no scan in {self.root}")
                unlisted.remove(name)
                given[name] = split
        return given


def _warn(predicate: str, names: list[str]) -> None:
    shown = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
    warnings.warn(f"{len(names)} files {predicate}: {shown}", stacklevel=3)
