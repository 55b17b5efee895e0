"""A skeleton as CSV tables."""

from pathlib import Path
from typing import Any

from skelight.curve.measurements import rows_of
from skelight.io.tables import write_table
from skelight.skeleton import Skeleton

# How each table's header begins, which is how a later run knows it for a result.
HEADERS = (
    "file,object,height,length,",
    "file,kind,nodes,edges,",
    "object,height,length,volume,",
    "object,branch,parent,order,",
    "object,cylinder,parent,branch,",
    "node,x,y,z,radius,name",
    "edge,start_node,end_node",
    "shape,rank,neighbour,similarity",
    "shape,rank,class,probability",
    "similarity of,",
)
_NODE_COLUMNS = ("node", "x", "y", "z", "radius", "name")
_EDGE_COLUMNS = ("edge", "start_node", "end_node")


def write_measured(table: str, skeleton: Skeleton, path: Path) -> None:
    """`table` is `summary`, `branches` or `cylinders`."""
    columns = getattr(skeleton.measure(), f"{table}_columns")
    write_table(rows_of(columns), path, list(columns))


def write_main_table(skeleton: Skeleton, path: Path) -> None:
    """A curve skeleton's branches, or another's nodes."""
    if skeleton.survey is None:
        write_nodes(skeleton, path)
    else:
        write_measured("branches", skeleton, path)


def write_nodes(skeleton: Skeleton, path: Path) -> None:
    names = skeleton.names or [""] * len(skeleton.nodes)
    rows = ([n, *ball, names[n]] for n, ball in enumerate(skeleton.balls.tolist()))
    table = [dict(zip(_NODE_COLUMNS, row, strict=True)) for row in rows]
    for row, confidence in zip(
        table, skeleton.body.confidences.tolist() if skeleton.body else (), strict=False
    ):
        row["confidence"] = confidence
    write_table(table, path, [*_NODE_COLUMNS, *["confidence"] * bool(skeleton.body)])


def write_edges(skeleton: Skeleton, path: Path) -> None:
    rows = ([n, *edge] for n, edge in enumerate(skeleton.edges.tolist()))
    write_table([dict(zip(_EDGE_COLUMNS, row, strict=True)) for row in rows], path, _EDGE_COLUMNS)


def summary_rows(skeleton: Skeleton) -> list[dict[str, Any]]:
    """A row per object for a curve skeleton, and one of counts for any other."""
    if skeleton.survey is not None:
        return skeleton.measure().summary
    counts = {name: len(getattr(skeleton, name)) for name in ("nodes", "edges", "faces")}
    sure = {"confidence": float(skeleton.body.confidences.mean())} if skeleton.body else {}
    return [{"kind": skeleton.kind} | counts | sure]
