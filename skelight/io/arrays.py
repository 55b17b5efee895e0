"""NumPy's files, and arrays in memory."""

import math
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.limits import require_rows

_POINT_KEYS = ("points", "xyz", "vertices", "pos")


def from_array(array: np.ndarray, faces: np.ndarray | None = None) -> Cloud:
    """Rows that start with x, y and z, or records with fields of those names in any case."""
    if array.dtype.names:
        fields = {name.lower(): name for name in array.dtype.names}
        if not {"x", "y", "z"} <= fields.keys():
            raise SkelightError(f"x, y and z are not all among the fields {', '.join(fields)}")
        array = np.stack([array[fields[axis]].ravel() for axis in "xyz"], axis=1, dtype=float)
    if array.ndim == 2 and len(array) == 3 and array.shape[1] > 16:
        raise SkelightError(f"the array is {array.shape}; transpose it to a row per point")
    return Cloud(array[:, :3] if array.ndim == 2 else array, faces)


def read_npy(path: Path) -> Cloud:
    with path.open("rb") as file:
        _require_whole(file, path.stat().st_size)
    return from_array(np.load(path))


def read_npz(path: Path) -> Cloud:
    with np.load(path) as archive:
        keys = archive.files if len(archive) == 1 else [k for k in _POINT_KEYS if k in archive]
        if not keys:
            raise SkelightError(
                f"cannot tell which of {', '.join(archive)} holds the points; name it 'points'"
            )
        with archive.zip.open(member := f"{keys[0]}.npy") as file:
            _require_whole(file, archive.zip.getinfo(member).file_size)
        return from_array(archive[keys[0]])


def _require_whole(file: IO[bytes], size: int) -> None:
    """NumPy would allocate whatever the header claims."""
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    rows = max(math.prod(shape[:-1] if len(shape) > 1 and not dtype.names else shape), 1)
    row_bytes = max(math.prod(shape) * dtype.itemsize // rows, 1)
    if 0 not in shape and not dtype.hasobject:
        require_rows("points", rows, (size - file.tell()) // row_bytes)
