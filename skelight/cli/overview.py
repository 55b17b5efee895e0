"""An output folder's main figures, for a terminal: `python -m skelight.cli.overview DIR`."""

import sys
from collections import defaultdict
from pathlib import Path

from skelight.cli.terminal import say, say_columns
from skelight.results.folder import OutputFolder
from skelight.results.summaries import INDEX, table_of

_SHOWN = (
    *("file", "status", "height", "length", "branches", "leaves", "leaf_area"),
    *("nodes", "edges", "faces", "confidence", "unit", "problem"),
)


def show(folder: OutputFolder) -> None:
    """Print a table for each kind of result, and the page to open."""
    tables = defaultdict(list)
    for row in table_of(folder, folder.entries()):
        cells = {name: row[name] for name in _SHOWN if row.get(name) not in (None, "")}
        texts = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells.values()]
        tables[tuple(cells)].append(texts)
    for columns, rows in tables.items():
        say_columns([[], [name.replace("_", " ") for name in columns], *rows])
    if (page := folder.path / INDEX).exists():
        say(f"\nOpen {page} in a browser.")


if __name__ == "__main__":
    show(OutputFolder(Path(sys.argv[1])))
