"""PLY. trimesh refuses binary files with mixed polygons, and plyfile is under the GPL."""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.arrays import from_array
from skelight.io.limits import LONGEST_HEADER, mapped, require_plausible, require_rows
from skelight.io.meshes import polygons_from_lines, triangulate

_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_C_TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "float": "float32",
    "double": "float64",
}
_CORNERS = ("vertex_indices", "vertex_index")


@dataclass
class _Property:
    name: str
    dtype: np.dtype
    length_dtype: np.dtype | None


@dataclass
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)

    @property
    def corners_at(self) -> int:
        for place, column in enumerate(self.properties):
            if column.name in _CORNERS and column.length_dtype is not None:
                return place
        raise SkelightError("its faces have no list named vertex_indices")


def read_ply(path: Path) -> Cloud:
    data = mapped(path)
    end = re.compile(rb"^end_header[ \t]*\r?\n", re.MULTILINE).search(data, 0, LONGEST_HEADER)
    if end is None:
        raise SkelightError("it has no complete PLY header")
    byte_order, elements = _parse_header(str(data[: end.start()], "utf-8-sig", "replace"))
    body = data[end.end() :]
    for element in elements:
        require_plausible(f"{element.name} rows", element.count, len(body))
    vertices, faces = _binary(body, elements) if byte_order else _ascii(body, elements)
    if vertices is None:
        raise SkelightError("there are no points")
    return from_array(vertices, faces)


def _parse_header(header: str) -> tuple[str, list[_Element]]:
    byte_order = ""
    elements: list[_Element] = []

    def dtype(name: str) -> np.dtype:
        return np.dtype(_C_TYPES.get(name, name)).newbyteorder("<" if byte_order != ">" else ">")

    for line in header.splitlines():
        match line.split():
            case ["format", name, _]:
                byte_order = _BYTE_ORDERS[name]
            case ["element", name, count]:
                elements.append(_Element(name, int(count)))
            case ["property", "list", length, item, name]:
                elements[-1].properties.append(_Property(name, dtype(item), dtype(length)))
            case ["property", item, name]:
                elements[-1].properties.append(_Property(name, dtype(item), None))
    return byte_order, [element for element in elements if element.count]


def _ascii(
    body: memoryview, elements: list[_Element]
) -> tuple[np.ndarray | None, np.ndarray | None]:
    lines = [line for line in str(body, "ascii").splitlines() if line.strip()]
    vertices = faces = None
    for element in elements:
        require_rows(f"{element.name} rows", element.count, len(lines))
        rows, lines = lines[: element.count], lines[element.count :]
        if element.name == "vertex":
            columns = [(column.name, float) for column in element.properties]
            vertices = np.loadtxt(rows, columns, usecols=range(len(columns)), ndmin=1)
        elif element.name == "face":
            faces = polygons_from_lines(rows, skip=element.corners_at)
    return vertices, faces


def _binary(
    body: memoryview, elements: list[_Element]
) -> tuple[np.ndarray | None, np.ndarray | None]:
    vertices = faces = None
    for element in elements:
        least = sum(
            (column.dtype if column.length_dtype is None else column.length_dtype).itemsize
            for column in element.properties
        )
        require_rows(f"{element.name} rows", element.count, len(body) // least)
        rows = _rows_like_the_first(body, element)
        if element.name == "vertex":
            vertices = rows
        if rows is not None:
            size = rows.nbytes
            if element.name == "face":
                corners = rows[element.properties[element.corners_at].name]
                sizes = np.broadcast_to(corners.shape[1], len(corners))
                faces = (
                    corners.astype(np.int64)
                    if corners.shape[1] == 3
                    else triangulate(corners.ravel(), sizes)
                )
        else:
            corners, sizes, size = _ragged_rows(body, element)
            if element.name == "face":
                faces = triangulate(corners, sizes)
        body = body[size:]
    return vertices, faces


def _rows_like_the_first(body: memoryview, element: _Element) -> np.ndarray | None:
    """All rows as records, or None if their lists differ in length."""
    fields: list[tuple] = []
    lengths = {}
    for column in element.properties:
        if column.length_dtype is None:
            fields.append((column.name, column.dtype))
            continue
        length = int(np.frombuffer(body, column.length_dtype, 1, np.dtype(fields).itemsize)[0])
        lengths[f"{column.name} length"] = length
        fields += [
            (f"{column.name} length", column.length_dtype),
            (column.name, column.dtype, (length,)),
        ]
    if element.count * np.dtype(fields).itemsize > len(body):
        return None
    rows = np.frombuffer(body, np.dtype(fields), element.count)
    return rows if all((rows[name] == length).all() for name, length in lengths.items()) else None


def _ragged_rows(body: memoryview, element: _Element) -> tuple[np.ndarray, np.ndarray, int]:
    """The polygons' corners and sizes, and the bytes that the rows take."""
    corners: list[int] = []
    sizes, offset = [], 0

    def take(dtype: np.dtype, count: int) -> tuple[int, ...]:
        nonlocal offset
        start, offset = offset, offset + count * dtype.itemsize
        if not start <= offset <= len(body):
            raise SkelightError(f"the file is cut off inside its {element.name} rows")
        return struct.unpack_from(
            f"{'>' if dtype.str[0] == '>' else '<'}{count}{dtype.char}", body, start
        )

    for _ in range(element.count):
        for column in element.properties:
            length = 1 if column.length_dtype is None else take(column.length_dtype, 1)[0]
            values = take(column.dtype, length)
            if column.name in _CORNERS:
                corners += values
                sizes.append(length)
    return np.array(corners, np.int64), np.array(sizes), offset
