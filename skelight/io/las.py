"""LAS and LAZ."""

from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.limits import require_rows, require_within_limit
from skelight.io.meshes import joined

_CHUNK = 1 << 21


def read_las(path: Path) -> Cloud:
    import laspy

    with laspy.open(path) as file:
        header, promised = file.header, file.header.point_count
        if not header.are_points_compressed:
            room = path.stat().st_size - header.offset_to_point_data
            require_rows("points", promised, max(room, 0) // header.point_format.size)
        require_within_limit(promised)
        chunks = [_columns(chunk) for chunk in file.chunk_iterator(_CHUNK)]
    require_rows("points", promised, sum(len(points) for points, _ in chunks))
    if not chunks:
        raise SkelightError("there are no points")
    points, classes = (joined(list(column)) for column in zip(*chunks, strict=True))
    return Cloud(points, attributes={"classification": classes})


def _columns(chunk: Any) -> tuple[np.ndarray, np.ndarray]:
    points = np.empty((len(chunk), 3), order="F")
    for axis, name in enumerate("XYZ"):
        np.multiply(chunk.array[name], chunk.scales[axis], out=points[:, axis])
        points[:, axis] += chunk.offsets[axis]
    return points, np.array(chunk.classification)
