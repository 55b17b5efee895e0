"""How figures are shown to people: with a heading, a unit and a few digits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

type Row = Mapping[str, Any]

# A column's unit follows from the last word of its name that is listed here. {} is the scan's unit.
_UNITS = {
    **dict.fromkeys(("share", "confidence", "seen"), "%"),
    **dict.fromkeys(("angle", "inclination", "azimuth", "lean", "divergence"), "°"),
    **dict.fromkeys(("length", "height", "width", "radius", "diameter", "residual"), "{}"),
    **dict.fromkeys(("x", "y", "z", "base", "internode"), "{}"),
    **dict.fromkeys(("node", "edge"), ""),
    "area": "{}²",
    "volume": "{}³",
}
#: Figures that add up over the objects of a scan, and those that only describe its table.
_ADDITIVE = (
    *("length", "volume", "trunk_volume", "branch_volume", "basal_area", "bridged_length"),
    *("branches", "forks", "tips", "loops", "leaves", "leaf_area"),
)
_NO_FIGURES = (
    *("file", "source", "status", "problem", "review", "corrections", "key", "unsaved"),
    *("kind", "object", "pieces", "unit", "warnings"),
)


@dataclass(frozen=True)
class Heading:
    """A column as it is shown: its values are multiplied by `factor`, and rounded to `digits`."""

    label: str
    unit: str
    factor: int
    digits: int

    def number(self, value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        return figure_text(value * self.factor, self.digits)

    def text(self, value: Any) -> str:
        """The value with its unit."""
        return f"{self.number(value)}{'' if self.unit == '°' else ' '}{self.unit}".rstrip()


def heading_of(column: str, unit: str) -> Heading:
    """The heading of a column of any of our tables, in a scan whose lengths are in `unit`."""
    words, unit = column.split("_"), "m" if column.endswith("_per_hectare") else unit
    own = next((_UNITS[word] for word in reversed(words) if word in _UNITS), "").format(unit)
    return Heading(" ".join(words), own, 100 if own == "%" else 1, 3 if own in ("%", "°") else 4)


def figure_text(value: float, digits: int = 4) -> str:
    """Rounded to significant digits, but never before the point. Only tiny values get exponents."""
    if isinstance(value, int | np.integer) or abs(value) >= 10 ** (digits - 1):
        return f"{value:.0f}"
    return f"{value:.{digits}g}"


def totals_of(rows: Sequence[Row]) -> dict[str, Any]:
    """The figures of a whole scan, from its summary's rows: one object's own, or sums of many."""
    if len(rows) == 1:
        own = {k: v for k, v in rows[0].items() if k not in _NO_FIGURES and v is not None}
        return {("mean_confidence" if k == "confidence" else k): v for k, v in own.items()}
    totals: dict[str, Any] = {"objects": len(rows)}
    for column in ("height", *_ADDITIVE):
        if values := [row[column] for row in rows if row.get(column) is not None]:
            totals[column] = max(values) if column == "height" else sum(values)
    return totals
