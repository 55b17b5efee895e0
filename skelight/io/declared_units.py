"""The ways in which files declare their unit of length, and when to believe them."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from skelight.core.units import METRES_PER_UNIT
from skelight.errors import SkelightError
from skelight.io.precision import DEGREES, REPROJECT, spread_sample

_SPELLINGS = {
    "m": "m|met(er|re)s?",
    "dm": "dm|decimet(er|re)s?",
    "cm": "cm|centimet(er|re)s?",
    "mm": "mm|millimet(er|re)s?",
    "um": "[uµμ]m|microns?|micromet(er|re)s?",
    "in": "in|inch(es)?",
    "ft": "ft|foot|feet",
    "us-ft": "us-?ft|ftus",
}
_STATEMENT = re.compile(r"^[#/% ]*(?:comment )?(?:length )?units?[ :=]+([\w-]+)\W*$", re.I | re.M)
# Metres. Modelling tools write their format's default unit whatever the numbers mean, which makes
# a person 1.8 cm or 180 m tall. Outside this range, "unknown" is the safer answer.
_PLAUSIBLE_MODEL = (0.05, 50.0)
# National and continental grids stay within 4 %. Web Mercator doubles lengths at 60 degrees.
_MOST_DISTORTION = 0.05


def unit_named(word: str) -> str | None:
    """The unit that a word such as `metres` or `mm` stands for."""
    matches = (unit for unit, pattern in _SPELLINGS.items() if re.fullmatch(pattern, word.lower()))
    return next(matches, None)


def unit_stated(preamble: str) -> str | None:
    """The unit in a line such as `# Units: mm`."""
    statement = _STATEMENT.search(preamble)
    return unit_named(statement[1]) if statement else None


def unit_measuring(metres: float) -> str | None:
    """The unit that is so many metres long."""
    matches = (u for u, size in METRES_PER_UNIT.items() if math.isclose(size, metres, rel_tol=1e-7))
    return next(matches, None)


def common_unit(units: Sequence[str | None]) -> str | None:
    """The unit of all axes, or None if one has none. Axes in different units are refused."""
    sizes = [METRES_PER_UNIT[unit] for unit in units if unit]
    if sizes and not math.isclose(min(sizes), max(sizes), rel_tol=1e-5):  # the two feet pass
        raise SkelightError(
            f"its axes have different units ({', '.join(filter(None, units))}), "
            "which would distort every length; convert them to one"
        )
    return units[0] if all(units) else None


def plausible_unit(declared: str | None, points: np.ndarray) -> str | None:
    """A model's declared unit, if that gives `points` (N, 3) a believable size."""
    size = np.ptp(spread_sample(points), axis=0).max() * METRES_PER_UNIT.get(declared or "", 0)
    return declared if _PLAUSIBLE_MODEL[0] <= size <= _PLAUSIBLE_MODEL[1] else None


def crs_unit(crs: Any, point: np.ndarray) -> str | None:
    """The unit of a `pyproj.CRS`. One in which lengths near `point` (3,) are false is refused."""
    import pyproj

    if crs.is_geographic:
        if np.abs(point[:2]).max() > 360:  # a projection of the file's own, on this datum
            return None
        raise SkelightError(f"{DEGREES} ({crs.name}); {REPROJECT}")
    if crs.is_geocentric:
        raise SkelightError(f"it is Earth-centred ({crs.name}), so no axis is up; {REPROJECT}")
    if crs.is_projected:
        projection = pyproj.Proj(crs)
        factors = projection.get_factors(*projection(point[0], point[1], inverse=True))
        distortion = max(abs(factors.meridional_scale - 1), abs(factors.parallel_scale - 1))
        if _MOST_DISTORTION < distortion < math.inf:
            raise SkelightError(
                f"its projection ({crs.name}) distorts lengths there by {distortion:.0%}; "
                + REPROJECT
            )
    return common_unit([unit_measuring(axis.unit_conversion_factor) for axis in crs.axis_info])
