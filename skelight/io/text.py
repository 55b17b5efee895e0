"""Points as rows of text: XYZ, PTS, TXT and CSV."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice, pairwise, zip_longest
from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io import limits
from skelight.io.limits import require_plausible, require_rows

_PREAMBLE_LINES = 100
_SHORTEST_ROW = 6  # bytes
_AXIS_NAME = re.compile(
    r"(?:(?:points?|pos|position|coord)[ ._:]?)?([xyz])(?:\s*[(\[].*|_\w{1,5})?"
)


@dataclass(frozen=True)
class _Dialect:
    """`delimiter` is None for runs of white space."""

    delimiter: str | None
    decimal_comma: bool

    @classmethod
    def of(cls, line: str) -> _Dialect:
        for delimiter in (";", "\t"):
            if line.strip().count(delimiter) >= 2:
                return cls(delimiter, decimal_comma=True)
        words = line.split()
        if "," not in line or (len(words) >= 3 and all(map(cls(None, True).is_number, words))):
            return cls(None, decimal_comma=True)
        return cls(",", decimal_comma=False)

    def split(self, line: str) -> list[str]:
        if self.delimiter is None:
            return line.split()
        return [cell.strip() for cell in next(csv.reader([line], delimiter=self.delimiter))]

    def is_number(self, cell: str) -> bool:
        if cell.startswith(",") or cell.endswith(",") or not cell.isascii():
            return False
        try:
            float(cell.strip('"').replace(",", ".") if self.decimal_comma else cell)
        except ValueError:
            return False
        return True


def read_text(path: Path) -> Cloud:
    head = list(islice(_lines(path), 2 * _PREAMBLE_LINES))
    start, dialect = _first_row(head)
    above = [line for line in head[:start] if not _is_blank(line)]
    columns = _axis_columns(above, head[start : start + _PREAMBLE_LINES], dialect)
    promised = int(above[-1]) if above and above[-1].strip().isdecimal() else None
    _require_room(path, promised)
    load = partial(np.loadtxt, delimiter=dialect.delimiter, usecols=columns, quotechar='"', ndmin=2)
    try:
        points = load(path, skiprows=start, encoding="utf-8-sig")
    except ValueError:  # rows that NumPy cannot take as they are, which is twice as slow
        rows = partial(_data_rows, path, start, promised is not None)
        try:
            points = load(
                row.replace(",", ".") if dialect.decimal_comma else row for _, row in rows()
            )
        except ValueError:
            _name_bad_line(rows(), dialect, columns)
            raise
    require_rows("points", promised or 0, len(points))
    return Cloud(points)


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from (line.rstrip("\n") for line in file)


def _data_rows(path: Path, start: int, has_counts: bool) -> Iterator[tuple[int, str]]:
    """Numbered lines. A PTS file of several scans has a count above each."""
    for number, line in islice(enumerate(_lines(path), 1), start, None):
        if not (_is_blank(line) or (has_counts and line.strip().isdecimal())):
            yield number, line


def _require_room(path: Path, promised: int | None) -> None:
    size = path.stat().st_size
    require_plausible("points", promised or 0, size)
    if size // _SHORTEST_ROW > limits.MOST_POINTS:
        with path.open("rb") as file:
            blocks = iter(partial(file.read, 1 << 22), b"")
            for rows in accumulate(block.count(b"\n") for block in blocks):
                limits.require_within_limit(rows)


def _is_blank(line: str) -> bool:
    """Spreadsheets write an empty row as its delimiters."""
    return not line.strip(' \t,;"')


def _first_row(lines: list[str]) -> tuple[int, _Dialect]:
    for start, line in enumerate(lines[:_PREAMBLE_LINES]):
        dialect = _Dialect.of(line)
        if _count_numbers(line, dialect) >= 3:
            width = len(dialect.split(line))
            # A damaged first row must be reported like any other, not passed over as a title.
            while start and _count_numbers(lines[start - 1], dialect) >= 2:
                if len(dialect.split(lines[start - 1])) != width:
                    break
                start -= 1
            return start, dialect
    if any("\0" in line for line in lines[:2]):
        raise SkelightError("it is not UTF-8 text; save it as UTF-8")
    sample = next((line for line in reversed(lines[:3]) if line.strip()), "")
    raise SkelightError(f"no line has three numbers for x, y and z; one reads {sample[:80]!r}")


def _count_numbers(line: str, dialect: _Dialect) -> int:
    is_comment = line.lstrip().startswith(("#", "//"))
    return 0 if is_comment else sum(map(dialect.is_number, dialect.split(line)))


def _axis_columns(above: list[str], rows: list[str], dialect: _Dialect) -> list[int]:
    table = [dialect.split(row) for row in rows if _count_numbers(row, dialect)]
    headers = [dialect.split(line.lstrip("/# ")) for line in above]
    for names in reversed(headers):
        matches = [_AXIS_NAME.fullmatch(name.strip('"').lower()) for name in names]
        axes = [match and match[1] for match in matches]
        if all(axis in axes for axis in "xyz"):
            if any(table[0][len(names) :]):
                raise SkelightError(
                    f"the header names {len(names)} columns, but the rows have {len(table[0])}"
                )
            return [axes.index(axis) for axis in "xyz"]
    columns = list(zip_longest(*table, fillvalue=""))
    numeric = [place for place, cells in enumerate(columns) if any(map(dialect.is_number, cells))]
    if len(numeric) > 3:
        has_other_names = any(len(names) == len(columns) and all(names) for names in headers[-1:])
        if _counts_up(columns[numeric[0]]) or (has_other_names and dialect.delimiter):
            raise SkelightError(
                f"cannot tell which of its {len(columns)} columns are the coordinates; "
                "name them x, y and z in a header line"
            )
    return numeric[:3]


def _counts_up(cells: tuple[str, ...]) -> bool:
    """Whether a column looks like the numbers of the points."""
    if len(cells) < 4 or not all(map(str.isdecimal, cells)):
        return False
    return all(int(after) == int(before) + 1 for before, after in pairwise(cells))


def _name_bad_line(rows: Iterator[tuple[int, str]], dialect: _Dialect, columns: list[int]) -> None:
    for number, line in rows:
        if line.lstrip().startswith("#"):
            continue
        cells = dialect.split(line)
        if len(cells) <= max(columns) or not all(dialect.is_number(cells[c]) for c in columns):
            raise SkelightError(f"line {number} has no numbers for x, y and z: {line[:80]!r}")
