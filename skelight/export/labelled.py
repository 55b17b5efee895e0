"""The input's points with what each belongs to, as binary PLY."""

from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.errors import SkelightError
from skelight.viz.colours import body_colours, label_colours, part_colours

_PLY_TYPES = {"float64": "double", "int32": "int", "uint8": "uchar"}


def write_labelled(skeleton: SkeletonData, path: Path, cloud: Cloud | None) -> None:
    """Curves give `label`, `branch`, `object` and `leaf`; bodies `part`; others a `node`."""
    if cloud is None:
        raise SkelightError("a labelled cloud needs the cloud: save(path, cloud)")
    known = skeleton.survey or skeleton.body
    if known is None:
        from skelight.geometry.balls import deepest_balls

        nodes = deepest_balls(
            cloud.points - skeleton.nodes[0], skeleton.balls - [*skeleton.nodes[0], 0]
        )[1]
        given, colours = {"node": nodes.astype(np.int32)}, part_colours(nodes + 1)
    elif (labels := known.labels) is None or len(labels) != len(cloud.points):
        raise SkelightError("a labelled cloud needs a skeleton just extracted from that cloud")
    elif skeleton.survey and (branches := skeleton.survey.point_branches) is not None:
        given = {"label": labels, "branch": branches}
        parts = branches
        objects, leaves = skeleton.survey.point_objects, skeleton.survey.point_leaves
        if objects is not None and leaves is not None:
            given |= {"object": objects.astype(np.int32), "leaf": leaves.astype(np.int32)}
            parts = np.where(leaves < 0, branches, leaves + branches.max())
        colours = np.where(parts[:, None] < 0, label_colours(labels), part_colours(parts))
    else:
        given, colours = {"part": labels}, body_colours(labels)
    names = ("x", "y", "z", "red", "green", "blue", *given)
    columns = [*cloud.points.T, *colours.T, *given.values()]
    types = [
        (name, column.dtype.newbyteorder("<")) for name, column in zip(names, columns, strict=True)
    ]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment {FORMAT}",
        f"element vertex {len(cloud.points)}",
        *(f"property {_PLY_TYPES[dtype.name]} {name}" for name, dtype in types),
        "end_header\n",
    ]
    with path.open("wb") as file:
        file.write("\n".join(header).encode())
        file.write(np.rec.fromarrays(columns, types).data)
