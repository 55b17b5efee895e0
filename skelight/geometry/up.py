"""Which way is up: an axis, perhaps with a minus sign, such as `z` or `-y`."""

import numpy as np

from skelight.errors import SkelightError


def check_up(up: str | None) -> None:
    """A user names an axis without a sign, or none."""
    if up not in (None, "x", "y", "z"):
        raise SkelightError(f"up must be x, y or z, not {up!r}")


def to_y_up(up: str) -> np.ndarray:
    """Points times this stand on Y. From Z up it is a turn about X, as in 3D editors."""
    y = np.eye(3)["xyz".index(up[-1])] * (-1 if up[0] == "-" else 1)
    x = np.eye(3)[0] if up[-1] != "x" else np.cross(y, [0, 0, 1])
    return np.column_stack([x, y, np.cross(x, y)])


def nearest_axis(direction: np.ndarray) -> str:
    axis = int(np.abs(direction).argmax())
    return "-" * int(direction[axis] < 0) + "xyz"[axis]
