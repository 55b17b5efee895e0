"""The container of binary glTF: a tree of JSON, and the arrays that it points to."""

import json
import struct
from typing import Any

import numpy as np

from skelight.core.marks import FORMAT

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_VERTEX_DATA, _INDEX_DATA = 34962, 34963


class Glb:
    """A GLB file in memory. trimesh handles meshes and materials, but not skins or animations."""

    def __init__(self, data: bytes | None = None) -> None:
        size = struct.unpack_from("<I", data, 12)[0] if data else 0
        self.tree: dict[str, Any] = json.loads(data[20 : 20 + size]) if data else {}
        self.buffer = bytearray(data[28 + size :] if data else b"")

    def array(self, accessor: int) -> np.ndarray:
        """An accessor's values, (count, width)."""
        described = self.tree["accessors"][accessor]
        view = self.tree["bufferViews"][described["bufferView"]]
        kind, width = np.dtype(_TYPES[described["componentType"]]), _WIDTHS[described["type"]]
        start = view.get("byteOffset", 0) + described.get("byteOffset", 0)
        strides = view.get("byteStride", width * kind.itemsize), kind.itemsize
        return np.ndarray((described["count"], width), kind, self.buffer, start, strides).copy()

    def add(self, rows: np.ndarray, kind: str = "<f4", per_vertex: bool = False) -> int:
        """Store (count, width) values, and return their accessor."""
        rows = rows.reshape(len(rows), -1).astype(kind)
        accessors = self.tree.setdefault("accessors", [])
        accessors.append(
            {
                "bufferView": self.add_view(rows.tobytes(), _VERTEX_DATA if per_vertex else None),
                "count": len(rows),
                "componentType": next(code for code, name in _TYPES.items() if name == kind),
                "type": next(name for name, width in _WIDTHS.items() if width == rows.shape[1]),
                "min": rows.min(axis=0).tolist(),
                "max": rows.max(axis=0).tolist(),
            }
        )
        return len(accessors) - 1

    def add_indices(self, faces: np.ndarray) -> int:
        """Store triangles (F, 3), and return their accessor."""
        accessor = self.add(faces.ravel(), "<u4")
        self.tree["bufferViews"][-1]["target"] = _INDEX_DATA
        return accessor

    def add_view(self, data: bytes, target: int | None = None) -> int:
        """Store bytes, and return their buffer view."""
        self.buffer += bytes(-len(self.buffer) % 4)
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.buffer += data
        self.tree.setdefault("bufferViews", []).append(
            view | ({"target": target} if target else {})
        )
        return len(self.tree["bufferViews"]) - 1

    def __bytes__(self) -> bytes:
        """With our name first, where `is_skeleton_file` looks."""
        asset = {"asset": {"generator": FORMAT, "version": "2.0"}}
        binary = self.buffer + bytes(-len(self.buffer) % 4)
        tree = asset | self.tree | asset | {"buffers": [{"byteLength": len(binary)}]}
        text = json.dumps(tree, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        header = struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(binary))
        chunks = (
            struct.pack("<I4s", len(c), name) + c
            for c, name in ((text, b"JSON"), (binary, b"BIN\0"))
        )
        return header + b"".join(chunks)
