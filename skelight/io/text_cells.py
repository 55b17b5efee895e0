"""The cells of a line of text, and the numbers in them as spreadsheets write them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence

type Delimiter = str | None  # None stands for runs of white space

_DELIMITERS = (";", "\t", "|", None, ",")  # of equally good ones, the first is taken
_MISSING = re.compile(r"|-+|\?|n/?a|null|none|-?nan\(\w*\)|-?1\.#\w+|#[A-Z/0]+[!?]?", re.I)
_DECIMAL = re.compile(r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?", re.I)
_SPACED = re.compile(r"[-+]?\d{1,3}(['\s]\d{3})+([.,]\d+)?")  # 1 234,5 and 1'234.5
_GROUPED = re.compile(r"([-+]?\d{1,3}([.,])\d{3}(?:\2\d{3})*)(?!\2)[.,](\d+)")  # 1,234.5
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|//|%)")
_NAME = re.compile(r"""("[^"]*"|\S+)((?:\s+[(\[][^)\]]*[)\]])?)""")


def split(line: str, delimiter: Delimiter) -> list[str]:
    """The line's cells, without their quotes."""
    if '"' in line:
        text = line if delimiter else " ".join(line.split())
        cells = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells] if delimiter else cells


def split_names(line: str, delimiter: Delimiter) -> tuple[list[str], bool]:
    """A header's names, and whether they were parted by spaces, which a name may also contain.

    A header may be a comment, and may have another delimiter than the rows.
    """
    line = re.sub(r"^[#/%]+ *(\w[\w ]*:\s+)?", "", line.lstrip(" "))
    for own in (delimiter, ";", ",", "\t"):
        if own and line.count(own) >= 2:
            return split(line, own), False
    return [name.strip('"') + unit for name, unit in _NAME.findall(line)], True


def number(cell: str) -> float | None:
    """The cell's value: NaN if it is marked as missing, and None if it is other text."""
    try:
        return float(cell)
    except ValueError:
        cell = cell.replace("\N{MINUS SIGN}", "-")
    if _SPACED.fullmatch(cell):
        cell = re.sub(r"['\s]", "", cell)
    if _DECIMAL.fullmatch(cell):
        return float(cell.replace(",", "."))
    if grouped := _GROUPED.fullmatch(cell):
        return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3]}")
    return math.nan if _MISSING.fullmatch(cell) else None


def count_numbers(cells: Sequence[str]) -> int:
    """How many cells hold a number, or a mark such as `NA` in place of one."""
    return sum(number(cell) is not None for cell in cells if cell)


def is_blank(line: str) -> bool:
    """Spreadsheets write an empty row as its delimiters."""
    return not line.strip(' \t\n,;|"-\x1a')


def is_comment(line: str) -> bool:
    """A spreadsheet's `#N/A` starts no comment."""
    return _COMMENT.match(line) is not None


def find_delimiter(lines: Sequence[str]) -> Delimiter:
    """The delimiter that cuts the most lines into equally many cells, three of them numbers."""

    def is_row(cells: list[str]) -> bool:
        unparted = (cell.split() for cell in cells if " " in cell and number(cell) is None)
        return count_numbers(cells) >= 3 and not any(count_numbers(w) == len(w) for w in unparted)

    def rows_alike(delimiter: Delimiter) -> int:
        rows = (split(line, delimiter) for line in lines)
        return max(Counter(len(cells) for cells in rows if is_row(cells)).values(), default=0)

    text = "".join(lines)
    present = [own for own in _DELIMITERS if own is None or own in text]
    return max(present, key=rows_alike) if len(present) > 1 else None


def may_be_thousands(cells: Sequence[str]) -> bool:
    """Whether a column such as `987` and `1,024` could hold whole numbers in groups of three."""
    if not all(re.fullmatch(r"-?(0|[1-9]\d{0,2}([.,]\d{3})?)", cell) for cell in cells):
        return False
    plain = sum(cell.lstrip("-").isdecimal() for cell in cells)
    return max(len(cells) / 10, 4) < plain < len(cells) - 4
