"""A skeleton as CSV tables."""

from pathlib import Path

import numpy as np

from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name
from skelight.export.tables import write_table
from skelight.measurements.curves import Measurements, rows_of
from skelight.measurements.summary import summary_rows

_EDGE_COLUMNS = ("edge", "start_node", "end_node")


def write_measured(table: str, skeleton: SkeletonData, path: Path) -> None:
    """`table` names one of the skeleton's `Measurements`, such as `summary` or `branches`."""
    columns = getattr(Measurements(skeleton), f"{table}_columns")
    if table == "summary":
        write_table(summary_rows(skeleton), path)
        return
    # The cylinders stay a table of numbers alone, as the readers of tree models expect.
    unit = {} if table == "cylinders" else {"unit": unit_name(skeleton.unit)}
    write_table((row | unit for row in rows_of(columns)), path, [*columns, *unit])


def write_main_table(skeleton: SkeletonData, path: Path) -> None:
    """A curve skeleton's branches, or another's nodes."""
    if skeleton.survey is None:
        write_nodes(skeleton, path)
    else:
        write_measured("branches", skeleton, path)


def write_nodes(skeleton: SkeletonData, path: Path) -> None:
    count = len(skeleton.nodes)
    columns = {
        "node": np.arange(count),
        **dict(zip(("x", "y", "z", "radius"), skeleton.balls.T, strict=True)),
        "name": np.array(skeleton.names or [""] * count),
        **({"confidence": skeleton.body.confidences} if skeleton.body else {}),
        "unit": np.full(count, unit_name(skeleton.unit)),
    }
    write_table(rows_of(columns), path, list(columns))


def write_edges(skeleton: SkeletonData, path: Path) -> None:
    rows = ([n, *edge] for n, edge in enumerate(skeleton.edges.tolist()))
    write_table([dict(zip(_EDGE_COLUMNS, row, strict=True)) for row in rows], path, _EDGE_COLUMNS)
