"""OFF, with its COFF and NOFF relatives, and ModelNet's counts glued to the keyword."""

import re
from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.columns import ColumnRequest
from skelight.io.limits import LONGEST_HEADER, mapped, require_plausible, require_rows
from skelight.io.meshes import polygons_from_lines

_HEADER = re.compile(r"\s*(?:ST)?C?N?OFF\s*(\d+)[ \t]+(\d+)[^\r\n]*")


def read_off(path: Path, request: ColumnRequest) -> Cloud:
    """The vertices and the triangulated polygons. Colours and normals are passed over."""
    data = mapped(path)
    header = _HEADER.match(_text(data[:LONGEST_HEADER]))
    if header is None:
        raise SkelightError("it does not start with OFF and the counts of vertices and faces")
    vertices, faces = int(header[1]), int(header[2])
    require_plausible("vertices", vertices, len(data))
    lines = [line for line in _text(data)[header.end() :].splitlines() if line.strip()]
    require_rows("vertices", vertices, len(lines))
    require_rows("faces", faces, len(lines) - vertices)
    points = np.loadtxt(lines[:vertices], usecols=(0, 1, 2), ndmin=2) if vertices else np.empty(0)
    return Cloud(points, polygons_from_lines(lines[vertices : vertices + faces]))


def _text(data: memoryview) -> str:
    return re.sub(r"#[^\r\n]*", "", str(data, "utf-8-sig", "replace"))
