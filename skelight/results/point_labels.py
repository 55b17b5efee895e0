"""The labels of a scan's points, which are too many for a skeleton's JSON."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from skelight.core.skeleton_data import SkeletonData
from skelight.errors import error_context, unreadable_as


def write_point_labels(skeleton: SkeletonData, path: Path) -> None:
    """Write the arrays named `labels` or `point_*` of its survey or body, as an NPZ."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # NumPy's own compression takes longer than the extraction of a large scan.
    with error_context(path), ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for key, part, name in _fields_per_point(skeleton):
            if (values := getattr(part, name)) is not None:
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.save(member, values)


def read_point_labels(skeleton: SkeletonData, path: Path) -> None:
    """Give a skeleton from JSON the arrays that were written for it."""
    with error_context(path), unreadable_as("labels"), np.load(path) as archive:
        for key, part, name in _fields_per_point(skeleton):
            if key in archive:
                setattr(part, name, archive[key])


def _fields_per_point(skeleton: SkeletonData) -> Iterator[tuple[str, Any, str]]:
    for part_name, part in vars(skeleton).items():
        for name in list(vars(part)) if is_dataclass(part) else ():
            if name == "labels" or name.startswith("point_"):
                yield f"{part_name}.{name}", part, name
