"""Points as rows of text, parsed by `numpy.loadtxt`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io import limits
from skelight.io.arrays import require_row_per_point
from skelight.io.column_names import unit_of
from skelight.io.columns import (
    AmbiguousColumnsError,
    ColumnRequest,
    as_attribute,
    find_column,
    find_coordinates,
)
from skelight.io.text_cells import (
    count_numbers,
    is_blank,
    is_comment,
    may_be_thousands,
    number,
    split,
    split_names,
)
from skelight.io.text_layout import HEAD_LINES, TextLayout, find_layout

_SHORTEST_ROW = 6  # bytes
_BLOCK = 1 << 16  # characters; an odd row slows down only its own block


def read_text(path: Path, request: ColumnRequest) -> Cloud:
    """A table with a row per point. Its first lines set the layout, and NumPy parses the rest."""
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.read(4))  # UTF-8, -16 or -32
    with path.open(encoding=encoding, errors="replace") as file:
        head = [line.rstrip("\n") for line in islice(file, HEAD_LINES)]
    layout = find_layout(head, request)
    require_row_per_point(len(head) - layout.start, len(layout.names))
    _require_room(path, layout.promised)
    table = _TextTable(path, encoding, layout)
    axes = _find_axes(table, request)
    extra = {key: find_column(layout.names, key) for key in request.attributes}
    records = table.load([*axes, *extra.values()], numeric=[*axes, *layout.sample])
    limits.require_rows("points", layout.promised or 0, len(records))
    packed = _fields(dict.fromkeys(axes, "f8"))  # which the records often are, and then no copy
    points = records[[str(axis) for axis in axes]].astype(packed, copy=False).view((float, 3))
    rows = len(points) - _ends_in_totals(points)
    return Cloud(
        points[:rows],
        attributes={key: as_attribute(records[str(i)][:rows]) for key, i in extra.items()},
        unit=unit_of([layout.names[axis] for axis in axes]) or layout.unit,
    )


def _find_axes(table: _TextTable, request: ColumnRequest) -> list[int]:
    layout = table.layout
    try:
        axes = find_coordinates(layout.names, layout.sample, request)
    except AmbiguousColumnsError:  # the first rows may be a single scan line, so ask them all
        records = table.load(list(layout.sample), numeric=list(layout.sample))
        axes = find_coordinates(layout.names, {i: records[str(i)] for i in layout.sample}, request)
    for axis in axes:
        if may_be_thousands(cells := layout.cells[axis]):
            raise SkelightError(
                f"cannot tell whether {max(cells, key=len)} has decimals or thousands; "
                "save it without thousands separators"
            )
    return axes


@dataclass(frozen=True)
class _TextTable:
    path: Path
    encoding: str
    layout: TextLayout

    def load(self, columns: list[int], numeric: list[int]) -> np.ndarray:
        """Records (N,) with a field for each column, named by its index: floats, or strings."""
        kinds = {index: "f8" if index in numeric else "O" for index in columns}
        has_commas = self.layout.delimiter != "," and any(
            "," in "".join(self.layout.cells[index]) for index in kinds if index in numeric
        )
        if not has_commas:
            with suppress(ValueError):
                return self._parse(self.path, kinds, self.layout.start)
        to_dots = has_commas and "O" not in kinds.values()  # words must keep their commas
        parts = []
        for first, lines in self._blocks():
            try:
                plain = "".join(lines).replace(",", ".").split("\n") if to_dots else lines
                parts.append(self._parse(plain, kinds))
            except ValueError:
                rows = (self._row(n, line, kinds) for n, line in enumerate(lines, first))
                parts.append(np.array(list(filter(None, rows)), _fields(kinds)))
        return np.concatenate(parts)

    def _parse(self, source: Any, kinds: dict[int, str], skip: int = 0) -> np.ndarray:
        """Unwanted columns are read as empty strings, so that NumPy checks each row's length."""
        every = {index: kinds.get(index, "U0") for index in range(len(self.layout.names))}
        records = np.loadtxt(
            source,
            _fields(kinds if self.layout.ragged else every),
            delimiter=self.layout.delimiter,
            skiprows=skip,
            usecols=list(kinds) if self.layout.ragged else None,
            ndmin=1,
            encoding=self.encoding,
            quotechar='"',
        )
        return records[[str(index) for index in kinds]]

    def _blocks(self) -> Iterator[tuple[int, list[str]]]:
        """The rows in blocks, each with the number of its first line."""
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            first = 1 + len(list(islice(file, self.layout.start)))
            while lines := file.readlines(_BLOCK):
                if not all(is_blank(line) or is_comment(line) for line in lines):
                    yield first, lines
                first += len(lines)

    def _row(self, line_number: int, line: str, kinds: dict[int, str]) -> tuple | None:
        """The values of a line that NumPy could not take as it is, or None if it is no row."""
        line, layout = line.rstrip("\n"), self.layout
        cells, width = split(line, layout.delimiter), len(layout.names)
        is_count = layout.promised is not None and line.strip().isdecimal()
        if is_blank(line) or is_comment(line) or is_count or self._is_words(line, cells):
            return None
        if layout.delimiter is None and len(cells) < width == len(line.split(" ")):
            cells = line.split(" ")  # an empty cell between two spaces
        # Cells have shifted if one is missing between spaces, or a number is left over.
        is_short = len(cells) < width and layout.delimiter is None
        is_shifted = (is_short or count_numbers(cells[width:][:1])) and not layout.ragged
        if len(cells) <= max(kinds) or is_shifted:
            raise SkelightError(
                f"line {line_number} has {len(cells)} cells, and others {width}: {line[:80]!r}"
            )
        values = [number(cells[i]) if kind == "f8" else cells[i] for i, kind in kinds.items()]
        if None in values:
            cell = cells[list(kinds)[values.index(None)]]
            raise SkelightError(f"line {line_number} has {cell[:40]!r} where a number should be")
        return tuple(values)

    def _is_words(self, line: str, cells: list[str]) -> bool:
        """A closing remark, or the header again where files were joined."""
        if count_numbers(cells):
            return False
        names = split_names(line.lstrip("\ufeff"), self.layout.delimiter)[0]
        return not re.search(r"\d", line) or names == self.layout.names


def _fields(kinds: dict[int, str]) -> list[tuple[str, str]]:
    return [(str(index), kind) for index, kind in kinds.items()]


def _ends_in_totals(points: np.ndarray) -> bool:
    """Whether the last row is a spreadsheet's sum of the others, which would pass for a point."""
    if len(points) <= 16 or (np.abs(points[-1]) <= np.abs(points[:-1][:256]).max(axis=0)).all():
        return False
    return np.allclose(points[-1], points[:-1].sum(axis=0), rtol=1e-3, atol=0)


def _require_room(path: Path, promised: int | None) -> None:
    size = path.stat().st_size
    limits.require_plausible("points", promised or 0, size)
    if size // _SHORTEST_ROW > limits.MOST_POINTS:
        with path.open("rb") as file:
            blocks = iter(partial(file.read, 1 << 22), b"")
            for rows in accumulate(block.count(b"\n") for block in blocks):
                limits.require_within_limit(rows)
