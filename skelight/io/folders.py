"""Finding the scans in a folder, and accounting for its other files."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from skelight.core.marks import FORMAT, MARK, MATRIX_CORNER, OLD_HEADERS, RECORDS
from skelight.errors import error_context, unreadable_as
from skelight.io import READERS

UNKNOWN_FORMAT = "its format is not one that skelight reads"
_TABLE_STARTS = tuple(",".join(header.split(",")[:6]) for header in OLD_HEADERS)


@dataclass
class Listing:
    """Every file under a folder that is not hidden, each in one of three lists.

    Attributes:
        scans: the files of a known format, and the folders that could not be opened.
        results: what skelight wrote there earlier.
        others: the files of no known format.
    """

    scans: list[Path] = field(default_factory=list)
    results: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)


def list_folder(folder: Path) -> Listing:
    """Walk a folder to any depth, in order of name. Links are followed, to each folder once."""
    listing, visited, recorded = Listing(), set[Path](), set[Path]()
    for parent in folder.resolve().parents:
        recorded |= recorded_files(parent)
    for here, folders, files in folder.walk(
        on_error=lambda error: listing.scans.append(Path(error.filename)), follow_symlinks=True
    ):
        if (real := here.resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        recorded |= recorded_files(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for file in (here / name for name in files if not name.startswith(".")):
            if real / file.name in recorded or is_skeleton_file(file):
                listing.results.append(file)
            else:
                (listing.scans if file.suffix.lower() in READERS else listing.others).append(file)
    return Listing(sorted(listing.scans), sorted(listing.results), sorted(listing.others))


def find_clouds(folder: Path) -> list[Path]:
    """The files of a known format at any depth, apart from hidden ones and results."""
    return list_folder(folder).scans


def tiles_of(scene: Path) -> list[Path]:
    """The LAS and LAZ files of a folder, or the file itself if it is one."""
    files = find_clouds(scene) if scene.is_dir() else [scene]
    return [file for file in files if file.suffix.lower() in (".las", ".laz")]


def recorded_files(folder: Path) -> set[Path]:
    """The files that the records of an output folder list. Any other folder has none."""
    found: set[Path] = set()
    for record in (folder / RECORDS).glob("*.json"):
        with error_context(record), unreadable_as("a record"):
            found |= {folder / name for name in json.loads(record.read_bytes())["files"]}
    return found


def is_skeleton_file(path: Path) -> bool:
    """Whether it bears a mark of skelight. It may have been edited since."""
    start = _start_of(path)
    if path.suffix == ".ma":  # which is also the suffix of Maya's scenes
        return re.match(r"\d+ \d+ \d+\r?\nv ", start) is not None
    if path.suffix == ".csv":
        return start.startswith((*_TABLE_STARTS, f"{MATRIX_CORNER},"))
    return (MARK if path.suffix == ".bvh" else FORMAT) in start[:128]


def is_old_result(path: Path) -> bool:
    """Whether release 0.4.0 could have written it. A table with a column added is not."""
    if path.suffix != ".csv":
        return is_skeleton_file(path)
    header = re.split(r"[\r\n]", _start_of(path))[0]
    return header in OLD_HEADERS or header.startswith(f"{MATRIX_CORNER},")


def _start_of(path: Path) -> str:
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            return ""
        with path.open("rb") as file:
            return file.read(256).decode("latin-1")
    except OSError:
        return ""
