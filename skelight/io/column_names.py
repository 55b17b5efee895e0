"""What the name of a table's column says: its axis, and its unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from skelight.io.declared_units import common_unit, unit_named

# Words that say only that a column is a position, as in `Points:0`, `pos_x` and `XYZ[0]`.
_POSITION = (
    "(?:(?:pointsm)?xyz|points?|position|pos|coordinates?|coords?|vertex|location|cartesian|utm)"
)
_CORE = re.compile(rf"({_POSITION})?(.*?){_POSITION}?")
_WORD = re.compile(r"(?:[^\W\d_]|\ufffd)+|\d+")  # an undecodable "µ" must not leave "m"
_HEIGHTS = ("z", "height", "elevation", "elev", "altitude", "alt", "h", "up", "depth")
_EAST, _NORTH = ("easting", "east", "e"), ("northing", "north", "n")
# Spellings of the three axes. The first that a header has in full is taken.
_SPELLINGS = (
    (("x",), ("y",), ("z",)),
    (("position0",), ("position1",), ("position2",)),
    (_EAST, _NORTH, _HEIGHTS),
    (("x",), ("y",), _HEIGHTS),
)
_DEGREES = ({"lon", "lng", "long", "longitude"}, {"lat", "latitude"})
_NORMAL = re.compile(r"n|.*norm.*")


@dataclass(frozen=True)
class ColumnName:
    """A name such as `Position X [mm]`, reduced to its `core` (`x`) and its `unit` (`mm`)."""

    core: str
    unit: str | None

    @classmethod
    def of(cls, name: str) -> ColumnName:
        words = _WORD.findall(name.lower())
        unit = unit_named(words[-1]) if len(words) > 1 else None
        if unit == "in" and words[-1] == "in" and not name.rstrip().endswith((")", "]")):
            unit = None  # `x_in` is as likely to be an input
        if unit:
            words = [word for word in words[:-1] if word != "in"]
        match = _CORE.fullmatch("".join(words))
        assert match is not None
        return cls(f"position{match[2]}" if match[1] and match[2].isdecimal() else match[2], unit)


def plain_axes(names: Sequence[str]) -> list[int] | None:
    """The columns named x, y and z, or easting, northing and height, if there are all three."""
    cores = [ColumnName.of(name).core for name in names]
    for spelling in _SPELLINGS:
        found = [next((word for word in words if word in cores), "") for words in spelling]
        if all(found):
            return [cores.index(word) for word in found]
    return None


def qualified_axes(names: Sequence[str]) -> list[list[int]]:
    """Every triple such as `x_world, y_world, z_world` or `px, py, pz`, apart from normals."""
    cores = [ColumnName.of(name).core for name in names]
    triples = []
    for core in cores:
        for before, after in {(core[:-1], ""), ("", core[1:])}:
            triple = [f"{before}{axis}{after}" for axis in "xyz"]
            is_whole = core == triple[0] and all(name in cores for name in triple)
            if is_whole and not _NORMAL.fullmatch(before + after):
                triples.append([cores.index(name) for name in triple])
    return triples


def mentions_position(names: Sequence[str]) -> bool:
    """Whether there are an x and a y, so that the header means to name the axes."""
    cores = {ColumnName.of(name).core for name in names}
    return bool(cores & {"x", "position0", *_EAST} and cores & {"y", "position1", *_NORTH})


def names_degrees(names: Sequence[str]) -> bool:
    """Whether there are columns of longitude and latitude."""
    cores = [re.sub("deg(rees)?$", "", ColumnName.of(name).core) for name in names]
    return all(words.intersection(cores) for words in _DEGREES)


def is_numbering(names: Sequence[str]) -> bool:
    """Whether the names only number the columns, as R's `V1` and pandas' `0` do."""
    return all(re.fullmatch(r"([A-Za-z_ .]*\d+)?", name) for name in names)


def unit_of(names: Sequence[str]) -> str | None:
    """The unit that the names of x, y and z all give."""
    return common_unit([ColumnName.of(name).unit for name in names])
