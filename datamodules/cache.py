"""Prepared shapes on disk, in files that are named by everything they depend on."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skelight.batch import GRAPH_FIELDS, POINT_FIELDS, SHAPE_FIELDS, Shape
from skelight.errors import error_context, unreadable_as
from skelight.geometry.frame import Frame
from skelight.runtime.atomic import atomic_write
from skelight.runtime.caches import stamp_of

from .items import Item

_FIELDS = (*POINT_FIELDS, *SHAPE_FIELDS, *GRAPH_FIELDS)
_ABSENT = -1


def fingerprint(items: Sequence[Item], settings: object, code: bytes) -> str:
    """Changes with the items, their files, the settings and the code that prepares them."""
    digest = hashlib.sha256(repr(settings).encode() + code)
    for item in items:
        digest.update(repr((item.id, item.category, item.key)).encode())
        digest.update(b"".join(map(stamp_of, item.files)))
    return digest.hexdigest()[:24]


def save(shapes: Sequence[Shape], path: Path) -> None:
    """Write one `.npz`, in which each field is concatenated over the shapes."""
    arrays = {
        "ids": np.array([shape.id for shape in shapes]),
        "categories": np.array([shape.category for shape in shapes]),
        "frames": np.array([[*shape.frame.centre, shape.frame.scale] for shape in shapes]),
    }
    for name in _FIELDS:
        values = [getattr(shape, name) for shape in shapes]
        if present := [value for value in values if value is not None]:
            arrays[name] = np.concatenate(present)
            arrays[f"{name}_rows"] = np.array([_ABSENT if v is None else len(v) for v in values])
    with error_context(path), atomic_write(path) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)


def load(path: Path) -> list[Shape]:
    """Read the shapes that `save` wrote."""
    with error_context(path), unreadable_as("a cache (delete it)"), np.load(path) as archive:
        columns: dict[str, list[Any]] = {}
        for name in set(_FIELDS) & set(archive):
            rows = archive[f"{name}_rows"]
            pieces = np.split(archive[name], np.cumsum(np.maximum(rows, 0))[:-1])
            columns[name] = [None if n == _ABSENT else p for n, p in zip(rows, pieces, strict=True)]
        described = zip(archive["ids"], archive["categories"], archive["frames"], strict=True)
        return [
            Shape(
                str(name),
                str(category),
                frame=Frame(frame[:3], float(frame[3])),
                **{field: column[row] for field, column in columns.items()},
            )
            for row, (name, category, frame) in enumerate(described)
        ]
