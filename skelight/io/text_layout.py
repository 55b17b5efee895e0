"""How a text table is laid out, from its first lines: titles, header, count and rows."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np

from skelight.errors import SkelightError
from skelight.io import column_names
from skelight.io.columns import OUT_OF_SCALE, ColumnRequest, has_fractions
from skelight.io.declared_units import unit_named, unit_stated
from skelight.io.text_cells import (
    Delimiter,
    count_numbers,
    find_delimiter,
    is_blank,
    is_comment,
    number,
    split,
    split_names,
)

HEAD_LINES = 128  # of which a preamble may take 100
_DELIMITER_LINES = 12
_SAMPLE_ROWS = 48
_NUMERIC_PREAMBLE = 8  # lines of numbers that may stand above a header, such as a scanner's pose


@dataclass(frozen=True)
class TextLayout:
    """What the first lines say about the whole file.

    Attributes:
        delimiter: between the cells of a row.
        start: the number of lines above the first row.
        names: one for each column, empty where the file gives none.
        ragged: whether rows differ in length by design, as COLMAP's and those of a PTS may.
        cells: the first rows' text, by column.
        sample: the same rows' values, for each numeric column.
        promised: the count of points, if a line above the rows gives one.
        unit: the unit, if a line above the rows states one.
    """

    delimiter: Delimiter
    start: int
    names: list[str]
    ragged: bool
    cells: list[tuple[str, ...]]
    sample: dict[int, np.ndarray]
    promised: int | None
    unit: str | None


def find_layout(head: list[str], request: ColumnRequest) -> TextLayout:
    """The rows set the pattern, and the lines above the first that fits it are the preamble."""
    if head and head[0].lower().startswith("ncols"):
        raise SkelightError("it is an ESRI raster of heights, not a table of points")
    lines = {n: line for n, line in enumerate(head) if not (is_blank(line) or is_comment(line))}
    delimiter = find_delimiter(list(lines.values())[-_DELIMITER_LINES:])
    rows = {n: split(line, delimiter) for n, line in lines.items()}
    body = [cells for cells in list(rows.values())[-_SAMPLE_ROWS:] if count_numbers(cells) >= 3]
    if not body:
        shown = next(reversed(lines.values()), "")[:80]
        raise SkelightError(f"no line has three numbers for x, y and z; one reads {shown!r}")
    width, alike = Counter(map(len, reversed(body))).most_common(1)[0]
    ragged = len(body) - alike > max(len(body) / 10, 1)
    cells = list(zip(*(row for row in body if len(row) == width), strict=True))
    numeric = [index for index, column in enumerate(cells) if _is_numeric(column)]

    def fits(row: list[str]) -> bool:
        """A row with a damaged cell still has fractions, which `Plot 3 2024` has not."""
        values = [number(row[index]) for index in numeric if index < len(row)]
        is_whole = None not in values and count_numbers(row) >= 3
        fractions = sum(value is not None and value % 1 > 0 for value in values)
        return (ragged or len(row) == width) and (is_whole or fractions >= 2)

    sample = {i: np.array([number(cell) for cell in cells[i]], float) for i in numeric}
    fitting = (n for n, row in rows.items() if fits(row) and not _is_numeric_title(row, sample))
    first_rows = list(islice(fitting, _NUMERIC_PREAMBLE + 1))
    if not first_rows:
        raise SkelightError(f"its rows have text among the numbers: {' '.join(body[-1])[:80]!r}")
    start = _below_header(head, first_rows, delimiter)
    header, names = _find_header(head[:start], delimiter, width, sample, request)
    if header is None and _is_pandas_header(rows[start], sample):
        header, names, start = start, rows[start], start + 1
    if header is not None:
        # Below a header, a damaged row must be reported and not passed over as a title.
        below = (n for n, row in rows.items() if n > header and len(row) > 2 and count_numbers(row))
        start = min(start, next(below, start))
        if not names[0] and len(sample) > 3:
            sample.pop(0, None)  # the row labels of pandas and R
    above = [line.strip() for line in head[:start] if not is_blank(line)]
    promised = int(above[-1]) if above and above[-1].isdecimal() else None
    unit = unit_stated("\n".join(above))
    ragged = ragged or promised is not None
    return TextLayout(delimiter, start, names, ragged, cells, sample, promised, unit)


def _is_numeric_title(row: list[str], sample: dict[int, np.ndarray]) -> bool:
    """Whether it is a line such as `2024 05 17`: whole numbers, far from points with fractions."""
    if not all(map(str.isdecimal, row)) or not any(map(int, row)):
        return False
    # In a short file, the sample starts with this very line.
    others = {i: values[np.isfinite(values)][1:] for i, values in sample.items() if i < len(row)}
    measured = {
        i: values for i, values in others.items() if len(values) > 8 and has_fractions(values)
    }
    distances = [abs(float(row[index]) - values.mean()) for index, values in measured.items()]
    return len(measured) >= 3 and max(distances) > OUT_OF_SCALE * max(
        map(np.ptp, measured.values())
    )


def _below_header(head: list[str], first_rows: list[int], delimiter: Delimiter) -> int:
    """The first of the lines `first_rows` that is below the names of the axes, if there are any."""
    for n, line in enumerate(head[: first_rows[-1]]):
        if n not in first_rows and column_names.plain_axes(split_names(line, delimiter)[0]):
            return next(row for row in first_rows if row > n)
    return first_rows[0]


def _is_numeric(cells: tuple[str, ...]) -> bool:
    """`(1.5)` and `1.5-` count, so that they are reported and their column is not passed over."""
    filled = [cell for cell in cells[-_DELIMITER_LINES:] if cell] or list(filter(None, cells))
    return (
        sum(number(cell.strip("()").rstrip("-")) is not None for cell in filled) > len(filled) / 4
    )


def _is_pandas_header(row: list[str], sample: dict[int, np.ndarray]) -> bool:
    """pandas heads the columns of a plain array with 0, 1, 2, which would pass for a point."""
    labels = row if row[0] else row[1:]
    counts = labels == [str(index) for index in range(len(labels))]
    return counts and any(map(has_fractions, sample.values()))


def _find_header(
    above: list[str],
    delimiter: Delimiter,
    width: int,
    sample: dict[int, np.ndarray],
    request: ColumnRequest,
) -> tuple[int | None, list[str]]:
    """The header's line, and a name for each column.

    It is the lowest line that names the axes, or else the lowest with a word for each column.
    """
    candidates = [
        (n, *split_names(line, delimiter)) for n, line in enumerate(above) if not is_blank(line)
    ][::-1]
    for n, names, by_spaces in candidates:
        triples = column_names.qualified_axes(names)
        if axes := column_names.plain_axes(names) or next(iter(triples), None):
            if n + 1 < len(above):
                names = _with_units(names, split_names(above[n + 1], delimiter)[0])
            if aligned := _aligned(names, axes, by_spaces, width, sample):
                return n, aligned
            is_sentence = len(names) > width and len(sample) == 3 and axes == sorted(axes)
            if not (request.coordinates or is_sentence):
                raise SkelightError(
                    f"the header names {len(names)} columns, but the rows have {width}; "
                    "mend it, or choose the coordinates by number with --columns"
                )
    wants_names = not all(map(str.isdecimal, request.coordinates + request.attributes))
    for n, names, _ in candidates:
        is_words = len(names) == width and not count_numbers(names) and sum(map(bool, names)) >= 3
        is_units = all(unit_named(name.strip("()[]")) for name in names[:3])
        if is_words and not is_units and (wants_names or _may_name_columns(above[n], names)):
            return n, names
    return None, [""] * width


def _may_name_columns(line: str, names: list[str]) -> bool:
    """A comment with as many words as there are columns is usually just a sentence."""
    return not is_comment(line) or column_names.names_degrees(names)


def _with_units(names: list[str], below: list[str]) -> list[str]:
    """The names, each with its entry in a row of units below the header."""
    if len(below) != len(names):
        return names
    units = [re.sub(r"[()\[\]]", "", cell) for cell in below]
    return [f"{n} [{u}]" if unit_named(u) else n for n, u in zip(names, units, strict=True)]


def _aligned(
    names: list[str], axes: list[int], by_spaces: bool, width: int, sample: dict[int, np.ndarray]
) -> list[str] | None:
    """A name for each of `width` columns, or None if it is unclear which name heads which."""
    surplus = len(names) - width
    if surplus >= 0 and max(axes) < (3 if by_spaces and surplus else width):
        return names[:width]
    if surplus < 0 and max(sample) < len(names):
        return names + [""] * -surplus

    def is_measured(index: int) -> bool:
        return index in sample and has_fractions(sample[index])

    if surplus > 0:  # names such as `Point ID` were cut in two
        shifts = range(-surplus if by_spaces else 0, 1)
    else:  # the last columns have no names, or as in R the first, of row labels
        shifts = range(2 if surplus == -1 and not is_measured(0) else 1)
    fitting = [shift for shift in shifts if all(is_measured(axis + shift) for axis in axes)]
    if len(fitting) != 1:
        return None
    name_at = dict(enumerate(names, fitting[0]))
    return [name_at.get(index, "") for index in range(width)]
