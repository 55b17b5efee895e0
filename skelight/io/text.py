"""Points as rows of text: XYZ, PTS, TXT and CSV."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skelight.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.meshes import require_rows

_PREAMBLE_LINES = 100
_AXIS_NAME = re.compile(
    r"(?:(?:points?|pos|position|coord)[ ._:]?)?([xyz])(?:\s*[(\[].*|_\w{1,5})?"
)


@dataclass(frozen=True)
class _Dialect:
    """`delimiter` is None for runs of white space."""

    delimiter: str | None
    decimal_comma: bool

    @classmethod
    def of(cls, line: str) -> "_Dialect":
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
        if cell.startswith(",") or cell.endswith(","):
            return False
        try:
            float(cell.strip('"').replace(",", ".") if self.decimal_comma else cell)
        except ValueError:
            return False
        return True


def read_text(path: Path) -> Cloud:
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    start, dialect = _first_row(lines)
    above = [line for line in lines[:start] if not _is_blank(line)]
    columns = _axis_columns(above, lines[start : start + _PREAMBLE_LINES], dialect)
    rows = [line for line in lines[start:] if not _is_blank(line)]
    if above and above[-1].strip().isdecimal():
        require_rows("points", int(above[-1]), len(rows))
    if dialect.decimal_comma and "," in "".join(rows):
        rows = [row.replace(",", ".") for row in rows]
    try:
        points = np.loadtxt(
            rows, delimiter=dialect.delimiter, usecols=columns, quotechar='"', ndmin=2
        )
    except ValueError:
        _name_bad_line(lines, start, dialect, columns)
        raise
    return Cloud(points)


def _is_blank(line: str) -> bool:
    """Spreadsheets write an empty row as its delimiters."""
    return not line.strip(' \t,;"')


def _first_row(lines: list[str]) -> tuple[int, _Dialect]:
    for number, line in enumerate(lines[:_PREAMBLE_LINES]):
        dialect = _Dialect.of(line)
        numbers = sum(map(dialect.is_number, dialect.split(line)))
        if numbers >= 3 and not line.lstrip().startswith(("#", "//")):
            return number, dialect
    if any("\0" in line for line in lines[:2]):
        raise SkelightError("it is not UTF-8 text; save it as UTF-8")
    raise SkelightError(f"none of its first {_PREAMBLE_LINES} lines has three numbers for x, y, z")


def _axis_columns(above: list[str], rows: list[str], dialect: _Dialect) -> list[int]:
    table = [dialect.split(row) for row in rows if not _is_blank(row)]
    for line in reversed(above):
        names = dialect.split(line.lstrip("/# "))
        axes = [
            match and match[1]
            for match in (_AXIS_NAME.fullmatch(n.strip('"').lower()) for n in names)
        ]
        if all(axis in axes for axis in "xyz"):
            if any(table[0][len(names) :]):
                raise SkelightError(
                    f"the header names {len(names)} columns, but the rows have {len(table[0])}"
                )
            return [axes.index(axis) for axis in "xyz"]
    numeric = [place for place, cell in enumerate(table[0]) if dialect.is_number(cell)]
    if len(numeric) > 3:
        firsts = [row[numeric[0]] for row in table if len(row) > numeric[0]]
        counts_up = len(firsts) > 3 and any(
            firsts == [str(n) for n in range(first, first + len(firsts))] for first in (0, 1)
        )
        named = any(
            len(dialect.split(line.lstrip("/# "))) == len(table[0])
            for line in above[-1:]
            if dialect.delimiter and all(dialect.split(line))
        )
        if counts_up or named:
            raise SkelightError(
                f"cannot tell which of its {len(table[0])} columns are the coordinates; "
                "name them x, y and z in a header line"
            )
    return numeric[:3]


def _name_bad_line(lines: list[str], start: int, dialect: _Dialect, columns: list[int]) -> None:
    for number, line in enumerate(lines[start:], start + 1):
        if _is_blank(line) or line.lstrip().startswith("#"):
            continue
        cells = dialect.split(line)
        if len(cells) <= max(columns) or not all(dialect.is_number(cells[c]) for c in columns):
            raise SkelightError(f"line {number} has no numbers for x, y and z: {line[:80]!r}")
