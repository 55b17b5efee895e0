"""CSV tables that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from skelight.runtime.atomic import atomic_write

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(
    rows: Iterable[Mapping[str, object]], path: Path, columns: Sequence[str] = ()
) -> None:
    """Write the rows under all their keys. Text that would run as a formula gets an apostrophe."""
    if not columns:
        rows = list(rows)
        columns = list(dict.fromkeys(key for row in rows for key in row))
    with (
        atomic_write(path) as temporary,
        temporary.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        writer = csv.DictWriter(file, columns)
        writer.writerow({name: _as_text(name) for name in columns})
        writer.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
