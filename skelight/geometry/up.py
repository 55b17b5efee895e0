"""Which way is up: an axis, perhaps with a minus sign, such as `z` or `-y`."""

import numpy as np

from skelight.errors import SkelightError


def check_up(up: str | None) -> None:
    """Refuse anything but an axis without a sign, or None."""
    if up not in (None, "x", "y", "z"):
        raise SkelightError(f"up must be x, y or z, not {up!r}")


def to_y_up(up: str) -> np.ndarray:
    """The rotation R (3, 3) for which `points @ R` has Y up. From Z up, it is about X."""
    y = np.eye(3)["xyz".index(up[-1])] * (-1 if up[0] == "-" else 1)
    x = np.eye(3)[0] if up[-1] != "x" else np.cross(y, [0, 0, 1])
    return np.column_stack([x, y, np.cross(x, y)])


def nearest_axis(direction: np.ndarray) -> str:
    """The signed axis, such as `-y`, that is closest to `direction` (3,)."""
    axis = int(np.abs(direction).argmax())
    return "-" * int(direction[axis] < 0) + "xyz"[axis]
