"""A picture of a matrix."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skelight.core.marks import FORMAT
from skelight.runtime.atomic import atomic_write
from skelight.runtime.file_names import printable

_MOST_NAMES = 50
_LONGEST_NAME = 30


def write_heat_map(
    matrix: np.ndarray, rows: Sequence[str], columns: Sequence[str], path: Path
) -> None:
    """Of many rows or columns, only some are named."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, float(np.clip(3 + 0.2 * len(rows), 3, 9))), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(matrix, vmin=0, aspect="auto"))
    for axis, names, rotation in ((axes.yaxis, rows, 0), (axes.xaxis, columns, 90)):
        shown = range(0, len(names), 1 + (len(names) - 1) // _MOST_NAMES)
        texts = [printable(names[n][-_LONGEST_NAME:]) for n in shown]
        axis.set_ticks(shown, texts, rotation=rotation, fontsize=7, parse_math=False)
    with atomic_write(path) as temporary:
        figure.savefig(temporary, dpi=110, metadata={"Software": FORMAT})
