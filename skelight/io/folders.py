"""Finding the scans in a folder."""

import re
from pathlib import Path

from skelight.core.marks import FORMAT, HEADERS, MARK
from skelight.io import READERS


def find_clouds(folder: Path) -> list[Path]:
    """The files of a known format at any depth, apart from hidden ones and skeletons."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in READERS
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not is_skeleton_file(path)
    )


def is_skeleton_file(path: Path) -> bool:
    """Whether skelight wrote it. Most formats have room for a mark near their start."""
    try:
        with path.open("rb") as file:
            start = file.read(128).decode("latin-1")
    except OSError:
        return False
    if path.suffix == ".ma":  # which is also the suffix of Maya's scenes
        return re.match(r"\d+ \d+ \d+\r?\nv ", start) is not None
    if path.suffix == ".csv":
        return start.startswith(HEADERS)
    return (MARK if path.suffix == ".bvh" else FORMAT) in start
