"""Skeletons for other programs. Coordinates are written with every digit."""

from pathlib import Path

import numpy as np

from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name


def write_obj(skeleton: SkeletonData, path: Path) -> None:
    """Vertices, lines and faces. OBJ has no place for the radii."""
    path.write_text(
        f"# {FORMAT}\n# unit: {unit_name(skeleton.unit)}\n# left out: radii\n"
        + _rows("v ", skeleton.nodes)
        + _rows("l ", skeleton.edges + 1)
        + _rows("f ", skeleton.faces + 1)
    )


def write_ply(skeleton: SkeletonData, path: Path) -> None:
    header = [
        "ply",
        "format ascii 1.0",
        f"comment {FORMAT}",
        f"comment unit: {unit_name(skeleton.unit)}",
        f"element vertex {len(skeleton.nodes)}",
        *(f"property double {name}" for name in ("x", "y", "z", "radius")),
        f"element face {len(skeleton.faces)}",
        "property list uchar int vertex_indices",
        f"element edge {len(skeleton.edges)}",
        "property int vertex1",
        "property int vertex2",
        "end_header\n",
    ]
    body = _rows("", skeleton.balls) + _rows("3 ", skeleton.faces) + _rows("", skeleton.edges)
    path.write_text("\n".join(header) + body)


def write_ma(skeleton: SkeletonData, path: Path) -> None:
    """Q-MAT's medial mesh."""
    counts = f"{len(skeleton.nodes)} {len(skeleton.edges)} {len(skeleton.faces)}\n"
    body = _rows("v ", skeleton.balls) + _rows("e ", skeleton.edges) + _rows("f ", skeleton.faces)
    path.write_text(counts + body)


def _rows(prefix: str, table: np.ndarray) -> str:
    return "".join(f"{prefix}{' '.join(map(repr, row))}\n" for row in table.tolist())
