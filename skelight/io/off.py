"""OFF, with its COFF and NOFF relatives, and ModelNet's counts glued to the keyword."""

import re
from pathlib import Path

import numpy as np

from skelight.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.meshes import polygons_from_lines, require_rows

_HEADER = re.compile(r"\s*(?:ST)?C?N?OFF\s*(\d+)[ \t]+(\d+)[^\n]*")


def read_off(path: Path) -> Cloud:
    text = re.sub("#.*", "", path.read_text("utf-8-sig", errors="replace"))
    header = _HEADER.match(text)
    if header is None:
        raise SkelightError("it does not start with OFF and the counts of vertices and faces")
    vertices, faces = int(header[1]), int(header[2])
    lines = [line for line in text[header.end() :].splitlines() if line.strip()]
    require_rows("vertices", vertices, len(lines))
    require_rows("faces", faces, len(lines) - vertices)
    points = np.loadtxt(lines[:vertices], usecols=(0, 1, 2), ndmin=2) if vertices else np.empty(0)
    return Cloud(points, polygons_from_lines(lines[vertices : vertices + faces]))
