"""NumPy's files, and arrays in memory."""

from pathlib import Path

import numpy as np

from skelight.cloud import Cloud
from skelight.errors import SkelightError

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
    return from_array(np.load(path))


def read_npz(path: Path) -> Cloud:
    with np.load(path) as archive:
        keys = archive.files if len(archive) == 1 else [k for k in _POINT_KEYS if k in archive]
        if not keys:
            raise SkelightError(
                f"cannot tell which of {', '.join(archive)} holds the points; name it 'points'"
            )
        return from_array(archive[keys[0]])
