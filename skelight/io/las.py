"""LAS and LAZ."""

from pathlib import Path

import numpy as np

from skelight.cloud import Cloud
from skelight.errors import SkelightError

_CHUNK = 1 << 21


def read_las(path: Path) -> Cloud:
    import laspy

    with laspy.open(path) as file:
        promised = file.header.point_count
        chunks = [
            (np.column_stack([chunk.x, chunk.y, chunk.z]), np.array(chunk.classification))
            for chunk in file.chunk_iterator(_CHUNK)
        ]
    if (found := sum(len(points) for points, _ in chunks)) < max(promised, 1):
        raise SkelightError(f"the header promises {promised} points, and the file holds {found}")
    points, classes = (np.concatenate(column) for column in zip(*chunks, strict=True))
    return Cloud(points, attributes={"classification": classes})
