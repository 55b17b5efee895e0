"""Units of length. None stands for a scan whose unit is not known."""

from skelight.errors import SkelightError

METRES_PER_UNIT = {
    "m": 1.0,
    "dm": 0.1,
    "cm": 0.01,
    "mm": 0.001,
    "um": 1e-6,
    "in": 0.0254,
    "ft": 0.3048,
    "us-ft": 1200 / 3937,
}


def metres_per(unit: str | None) -> float | None:
    """The length of one unit in metres, or None if the unit is not known."""
    if unit is not None and unit not in METRES_PER_UNIT:
        raise SkelightError(f"the unit must be one of {', '.join(METRES_PER_UNIT)}, not {unit!r}")
    return None if unit is None else METRES_PER_UNIT[unit]


def unit_name(unit: str | None) -> str:
    """What to print after a length."""
    return unit or "scan units"
