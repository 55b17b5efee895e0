"""PLY. trimesh refuses binary files with mixed polygons, and plyfile is under the GPL."""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.arrays import from_fields
from skelight.io.columns import ColumnRequest
from skelight.io.declared_units import unit_stated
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
_LEAST_OPACITY = 0.2  # fainter Gaussian splats model haze and reflections, off the surface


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
    def corner_property(self) -> int:
        for index, column in enumerate(self.properties):
            if column.name in _CORNERS and column.length_dtype is not None:
                return index
        raise SkelightError("its faces have no list named vertex_indices")


def read_ply(path: Path, request: ColumnRequest) -> Cloud:
    """A cloud, a mesh, or the centres of the Gaussian splats that are opaque enough."""
    data = mapped(path)
    end = re.compile(rb"^end_header[ \t]*\r?\n", re.MULTILINE).search(data, 0, LONGEST_HEADER)
    if end is None:
        raise SkelightError("it has no complete PLY header")
    header = str(data[: end.start()], "utf-8-sig", "replace")
    byte_order, elements = _parse_header(header)
    body = data[end.end() :]
    for element in elements:
        require_plausible(f"{element.name} rows", element.count, len(body))
    vertices, faces = _binary(body, elements) if byte_order else _ascii(body, elements)
    if vertices is None:
        raise SkelightError("there are no points")
    fields = vertices.dtype.names or ()
    if "packed_position" in fields:
        raise SkelightError("it holds compressed Gaussian splats; export them as a plain PLY")
    cloud = from_fields(vertices, request, faces)
    cloud.unit = unit_stated(header)
    if "opacity" in fields and ("scale_0" in fields or "f_dc_0" in fields):
        opaque = _is_opaque(vertices["opacity"][cloud.rows])
        cloud.keep(opaque, "all its Gaussian splats are nearly transparent")
    return cloud


def _is_opaque(opacities: np.ndarray) -> np.ndarray:
    """Which Gaussian splats (N,) are surface. Most files store the logit of the opacity."""
    is_plain = opacities.min() >= 0 and _LEAST_OPACITY < opacities.max() <= 1
    logit = np.log(_LEAST_OPACITY / (1 - _LEAST_OPACITY))
    return opacities >= (_LEAST_OPACITY if is_plain else logit)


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
            faces = polygons_from_lines(rows, skip=element.corner_property)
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
        rows = _uniform_rows(body, element)
        if element.name == "vertex":
            vertices = rows
        if rows is not None:
            size = rows.nbytes
            if element.name == "face":
                corners = rows[element.properties[element.corner_property].name]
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


def _uniform_rows(body: memoryview, element: _Element) -> np.ndarray | None:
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
