"""NumPy's files, and arrays in memory."""

import math
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.column_names import unit_of
from skelight.io.columns import ColumnRequest, as_attribute, find_column, find_coordinates
from skelight.io.limits import require_rows

_POINT_KEYS = ("points", "xyz", "vertices", "pos")


def from_array(array: np.ndarray, request: ColumnRequest, faces: np.ndarray | None = None) -> Cloud:
    """From a table (N, C) with a row per point, or from records (N,) with named fields."""
    if array.dtype.names:
        names = list(array.dtype.names)
        columns = [array[name].reshape(-1) for name in names]
    elif array.ndim == 2 and array.shape[1] >= 3 and array.dtype.kind in "fiu" and array.size:
        require_row_per_point(*array.shape)
        names, columns = [""] * array.shape[1], list(array.T)
    else:
        return Cloud(array, faces)  # which says what is wrong with it
    sample = {
        index: column
        for index, column in enumerate(columns)
        if column.dtype.kind in "fiu" and len(column) <= max(map(len, columns[:3]))
    }
    axes = find_coordinates(names, sample, request)
    if axes == [0, 1, 2] and not array.dtype.names:
        points = array[:, :3]
    else:
        points = np.stack([columns[axis] for axis in axes], axis=1, dtype=float)
    attributes = {key: as_attribute(columns[find_column(names, key)]) for key in request.attributes}
    return Cloud(points, faces, attributes, unit=unit_of([names[axis] for axis in axes]))


def from_fields(
    records: np.ndarray, request: ColumnRequest, faces: np.ndarray | None = None
) -> Cloud:
    """From a format that itself says which fields are x, y and z, so `columns` does not apply."""
    names = [name.lower() for name in records.dtype.names or ()]
    if not {"x", "y", "z"} <= set(names):
        raise SkelightError(f"x, y and z are not all among the fields {', '.join(names)}")
    return from_array(records, replace(request, coordinates=("x", "y", "z")), faces)


def require_row_per_point(rows: int, columns: int) -> None:
    """Refuse a table (3, N), whose first three columns would pass for three points."""
    if rows == 3 and columns > 16:
        raise SkelightError(f"the array is {(rows, columns)}; transpose it to a row per point")


def read_npy(path: Path, request: ColumnRequest) -> Cloud:
    """A table (N, C) with a row per point, or records (N,) with named fields."""
    with path.open("rb") as file:
        _require_whole(file, path.stat().st_size)
    return from_array(np.load(path), request)


def read_npz(path: Path, request: ColumnRequest) -> Cloud:
    """An attribute is another array of the archive, or else a column of the points' array."""
    with np.load(path) as archive:

        def member(key: str) -> np.ndarray:
            with archive.zip.open(f"{key}.npy") as file:
                _require_whole(file, archive.zip.getinfo(f"{key}.npy").file_size)
            return archive[key]

        keys = archive.files if len(archive) == 1 else [k for k in _POINT_KEYS if k in archive]
        if not keys:
            raise SkelightError(
                f"cannot tell which of {', '.join(archive)} holds the points; name it 'points'"
            )
        columns = tuple(key for key in request.attributes if key not in archive)
        cloud = from_array(member(keys[0]), replace(request, attributes=columns))
        for key in set(request.attributes) - set(columns):
            cloud.attach(key, as_attribute(member(key).squeeze()))
    return cloud


def _require_whole(file: IO[bytes], size: int) -> None:
    """NumPy would allocate whatever the header claims."""
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    rows = max(math.prod(shape[:-1] if len(shape) > 1 and not dtype.names else shape), 1)
    row_bytes = max(math.prod(shape) * dtype.itemsize // rows, 1)
    if 0 not in shape and not dtype.hasobject:
        require_rows("points", rows, (size - file.tell()) // row_bytes)
