"""A skeleton as CSV tables."""

from pathlib import Path

from skelight.core.skeleton_data import SkeletonData
from skelight.export.tables import write_table
from skelight.measurements.curves import Measurements, rows_of

_NODE_COLUMNS = ("node", "x", "y", "z", "radius", "name")
_EDGE_COLUMNS = ("edge", "start_node", "end_node")


def write_measured(table: str, skeleton: SkeletonData, path: Path) -> None:
    """`table` is `summary`, `branches` or `cylinders`."""
    columns = getattr(Measurements(skeleton), f"{table}_columns")
    write_table(rows_of(columns), path, list(columns))


def write_main_table(skeleton: SkeletonData, path: Path) -> None:
    """A curve skeleton's branches, or another's nodes."""
    if skeleton.survey is None:
        write_nodes(skeleton, path)
    else:
        write_measured("branches", skeleton, path)


def write_nodes(skeleton: SkeletonData, path: Path) -> None:
    names = skeleton.names or [""] * len(skeleton.nodes)
    rows = ([n, *ball, names[n]] for n, ball in enumerate(skeleton.balls.tolist()))
    table = [dict(zip(_NODE_COLUMNS, row, strict=True)) for row in rows]
    for row, confidence in zip(
        table, skeleton.body.confidences.tolist() if skeleton.body else (), strict=False
    ):
        row["confidence"] = confidence
    write_table(table, path, [*_NODE_COLUMNS, *["confidence"] * bool(skeleton.body)])


def write_edges(skeleton: SkeletonData, path: Path) -> None:
    rows = ([n, *edge] for n, edge in enumerate(skeleton.edges.tolist()))
    write_table([dict(zip(_EDGE_COLUMNS, row, strict=True)) for row in rows], path, _EDGE_COLUMNS)
