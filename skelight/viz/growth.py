"""A plot of each leaf's length and area over a plant's scans."""

from collections import defaultdict
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from skelight.core.marks import FORMAT
from skelight.viz.colours import leaf_colours

_MOST_IN_LEGEND = 20


def plot_growth(rows: list[dict[str, Any]], path: Path) -> None:
    """`rows` are those of the growth table, in order of `step`. Scans are evenly spaced."""
    from matplotlib.figure import Figure

    leaves, names = defaultdict(list), {row["step"]: PurePath(row["file"]).stem for row in rows}
    for row in rows:
        leaves[row["leaf"]].append(row)
    figure, unit = Figure(figsize=(10, 4), layout="constrained"), rows[0]["unit"]
    for axes, column, power in zip(
        figure.subplots(1, 2), ("length", "area"), ("", "²"), strict=True
    ):
        for leaf, own in sorted(leaves.items()):
            steps, values = ([row[name] for row in own] for name in ("step", column))
            colour = leaf_colours(np.array([leaf]))[0] / 255
            axes.plot(steps, values, "o-", color=colour, label=f"leaf {leaf}")
        axes.set(ylabel=f"leaf {column} ({unit}{power})", ylim=0)
        axes.set_xticks([*names], [*names.values()], rotation=45, ha="right", parse_math=False)
    if len(leaves) <= _MOST_IN_LEGEND:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    figure.savefig(path, dpi=100, metadata={"Software": FORMAT})
