"""Which columns of a table are the coordinates. Text and NumPy tables share this one rule.

If a header names x, y and z, those columns are the coordinates. Otherwise they are the first three
numeric columns. That is refused if there are more, and either the header has other names or three
later columns look more like coordinates.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from skelight.errors import SkelightError
from skelight.io import column_names
from skelight.io.precision import DEGREES, REPROJECT, spread_sample

type Columns = str | Sequence[str | int]
type Sample = Mapping[int, np.ndarray]  # some rows of each numeric column, by its index

# Values that span this many times the points' range are a clock, a counter or a date.
OUT_OF_SCALE = 20
# A first column with this many times fewer distinct values than each of the next three is a class.
_FEWER_VALUES = 8


class AmbiguousColumnsError(SkelightError):
    """The values suggest that the first three columns are not the coordinates."""


class Likeness(IntEnum):
    """How much a column's values look like a coordinate's, least first."""

    KEY = 0  # a row number, a class or a clock, in front of the coordinates
    OTHER = 1  # whole numbers, such as labels, colours and voxel indices; or a normal's component
    TIME = 2
    COORDINATE = 3


@dataclass(frozen=True)
class ColumnRequest:
    """The columns that a caller asks for, each by its name or by its number from 1.

    Attributes:
        coordinates: those of x, y and z, or none, to have them found.
        attributes: further ones, for `Cloud.attributes`.
    """

    coordinates: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()

    @classmethod
    def of(cls, columns: Columns | None = None, attributes: Columns = ()) -> ColumnRequest:
        """From the arguments of `read`."""
        listed = columns.split(",") if isinstance(columns, str) else columns
        coordinates = () if listed is None else tuple(str(column).strip() for column in listed)
        if listed is not None and not len(coordinates) == len(set(coordinates) - {""}) == 3:
            raise SkelightError(f"columns must be three names or numbers, as in 2,3,4: {columns!r}")
        extra = (attributes,) if isinstance(attributes, str) else tuple(map(str, attributes))
        if "0" in coordinates + extra:
            raise SkelightError("columns are numbered from 1, so there is no column 0")
        return cls(coordinates, extra)


def find_column(names: Sequence[str], wanted: str) -> int:
    """The index of a column, from its number or its name. The name's case and unit may differ."""
    if wanted.isdecimal():
        if int(wanted) > len(names):
            raise SkelightError(f"there is no column {wanted}: it has {len(names)}")
        return int(wanted) - 1
    for spelling in (str, str.casefold, lambda name: column_names.ColumnName.of(name).core):
        found = [i for i, name in enumerate(names) if name and spelling(name) == spelling(wanted)]
        if len(found) == 1:
            return found[0]
    has = (
        f"its columns are {', '.join(names)}" if any(names) else "it has no header, so use numbers"
    )
    raise SkelightError(f"no single column is named {wanted!r}; {has}")


def find_coordinates(names: Sequence[str], sample: Sample, request: ColumnRequest) -> list[int]:
    """The indices of x, y and z. `names` has one for each column, empty where there is none."""
    if request.coordinates:
        chosen = [find_column(names, column) for column in request.coordinates]
        if len(set(chosen)) < 3:
            raise SkelightError(f"{', '.join(request.coordinates)} are not three different columns")
        return chosen
    if not any(names) or column_names.is_numbering(names):
        return _first_three(sample)
    if axes := column_names.plain_axes(names):
        cores = [column_names.ColumnName.of(name).core for name in names]
        if repeated := [names[axis] for axis in axes if cores.count(cores[axis]) > 1]:
            raise SkelightError(f"several columns are named {repeated[0]}; choose with --columns")
        return axes
    triples = column_names.qualified_axes(names)
    if len(triples) == 1:
        others = {i: values for i, values in sample.items() if i not in triples[0]}
        if Likeness.COORDINATE not in _triple_likeness(others):
            return triples[0]
    if column_names.names_degrees(names):
        raise SkelightError(f"{DEGREES}; {REPROJECT}")
    if len(sample) > 3 or column_names.mentions_position(names):
        raise SkelightError(
            f"cannot tell which of the columns {', '.join(names)[:200]} are the coordinates; "
            "name them x, y and z, or choose them with --columns"
        )
    return _first_three(sample)


def has_fractions(values: np.ndarray) -> bool:
    """Whether some finite value is not a whole number."""
    return bool((np.abs(values - np.round(values)) > 0).any())


def as_attribute(values: np.ndarray) -> np.ndarray:
    """A copy of a column that does not hold on to its file. Whole numbers become integers."""
    if values.dtype.kind == "f" and (np.abs(values) < 2.0**53).all() and not has_fractions(values):
        return values.astype(np.int64)
    return values.astype(str if values.dtype.kind == "O" else values.dtype.newbyteorder("="))


def _first_three(sample: Sample) -> list[int]:
    numeric = list(sample)
    if len(numeric) < 3:
        raise SkelightError(f"x, y and z take three columns of numbers, but it has {len(numeric)}")
    if len(numeric) > 3 and (best := int(np.argmax(_triple_likeness(sample)))):
        first, likelier = (",".join(str(i + 1) for i in numeric[n : n + 3]) for n in (0, best))
        raise AmbiguousColumnsError(
            f"cannot tell which columns are the coordinates, since {likelier} look more like them "
            f"than {first}; pass --columns {likelier} or whichever three are right, "
            "or name them x, y and z in a header"
        )
    return numeric[:3]


def _triple_likeness(sample: Sample) -> list[Likeness]:
    """For each three neighbouring columns, the likeness of the least likely one."""
    if len(sample) < 3:
        return []
    table = np.stack([spread_sample(values) for values in sample.values()], axis=1, dtype=float)
    table = table[np.isfinite(table[:, :3]).all(axis=1)]
    with np.errstate(all="ignore"):
        likeness = [Likeness.COORDINATE if has_fractions(c) else Likeness.OTHER for c in table.T]
        if len(table) > 3:
            likeness[0] = min(likeness[0], _first_column_likeness(table))
            for start in range(len(likeness) - 2):
                lengths = np.linalg.norm(table[:, start : start + 3], axis=1)
                if np.mean(np.abs(lengths - 1) < 2e-3) > 0.9:
                    likeness[start : start + 3] = [Likeness.OTHER] * 3
    return [min(likeness[start : start + 3]) for start in range(len(likeness) - 2)]


def _first_column_likeness(table: np.ndarray) -> Likeness:
    """Row numbers, classes and times come first, and show in their order, range or variety."""
    first, steps = table[:, 0], np.diff(table[:, 0])
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    is_vast = np.ptp(first) > OUT_OF_SCALE * np.ptp(table[:, 1:4], axis=0).max()
    if has_fractions(first):
        if not (is_sorted or is_vast):
            return Likeness.COORDINATE
        return Likeness.TIME if has_fractions(table[:, 1:3]) else Likeness.KEY
    distinct, *beside = (len(np.unique(column)) for column in table.T[:4])
    is_counter = distinct == len(first) and (is_sorted or is_vast or distinct > 2 * beside[0])
    is_class = _FEWER_VALUES * distinct < min(beside)
    return Likeness.KEY if is_counter or is_class else Likeness.OTHER
