"""An input's colours, textures and materials, carried over into glTF."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.visual.material import PBRMaterial, SimpleMaterial

from skelight.core.cloud import Cloud
from skelight.errors import LeftOutWarning
from skelight.io.gltf import Glb
from skelight.io.meshes import placed_parts

_MIME_TYPES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PN": "image/png"}
_PBR = ("baseColorTexture", "metallicRoughnessTexture", "metallicFactor", "roughnessFactor")
_ALPHA = ("alphaMode", "alphaCutoff", "doubleSided")
_OTHERS = (
    "name",
    "normalTexture",
    "occlusionTexture",
    "emissiveTexture",
    "emissiveFactor",
    *_ALPHA,
)


class Appearance:
    """The parts of an input as one mesh, and their looks, which it writes to `glb` on demand.

    Attributes:
        points: (N, 3) in the input's frame, with their `normals` (N, 3) and `part_of` (N,).
        faces: (F, 3), or None for a cloud.
        has_seams: whether colours cannot be interpolated between any two vertices.
    """

    def __init__(self, cloud: Cloud, glb: Glb) -> None:
        self.glb, self.names, self._parts = glb, list[str](), list[Any]()
        self._written: dict[int, int] = {}
        points, normals, faces = list[np.ndarray](), [], []
        for name, part, placement in placed_parts(_scene_of(cloud)):
            self.names.append(trimesh.util.unique_name(Path(name).stem or "body", set(self.names)))
            self._parts.append(part)
            linear, own_normals = placement[:3, :3], np.zeros((len(part.vertices), 3))
            if isinstance(part, trimesh.Trimesh):
                own = part.faces[:, ::-1] if np.linalg.det(linear) < 0 else part.faces
                faces.append(own + sum(map(len, points)))
                own_normals = np.nan_to_num(part.vertex_normals) @ np.linalg.inv(linear)
            points.append(trimesh.transform_points(part.vertices, placement))
            normals.append(own_normals)
        self.part_of = np.repeat(np.arange(len(points)), list(map(len, points)))
        self.points, self.normals = np.vstack(points), np.vstack(normals)
        self.is_finite = np.isfinite(self.points).all(axis=1)
        self.points[~self.is_finite] = cloud.points[0]
        self.faces = np.vstack(faces) if faces else None
        self.has_seams = len(points) > 1 or _uv_of(self._parts[0]) is not None

    def attributes(self, part: int, rows: np.ndarray) -> dict[str, int]:
        """The accessors of the texture coordinates and colours of one part's `points[rows]`."""
        own, rows, found = self._parts[part], rows - self.part_of.searchsorted(part), {}
        if (uv := _uv_of(own)) is not None:
            found["TEXCOORD_0"] = self.glb.add(uv[rows, :2] * [1, -1] + [0, 1], per_vertex=True)
        if len(colours := _colours_of(own)) == len(own.vertices):
            found["COLOR_0"] = self.glb.add(colours[rows], "u1", per_vertex=True)
            self.glb.tree["accessors"][-1]["normalized"] = True
        return found

    def material(self, part: int) -> dict[str, Any]:
        """What a primitive of this part says of its material."""
        given = getattr(self._parts[part].visual, "material", None)
        if not isinstance(given, SimpleMaterial | PBRMaterial):
            return {}
        if id(given) not in self._written:
            self._written[id(given)] = self._append("materials", self._described(given))
        return {"material": self._written[id(given)]}

    def _described(self, given: Any) -> dict[str, Any]:
        material = given.to_pbr() if isinstance(given, SimpleMaterial) else given
        if isinstance(given, SimpleMaterial):
            material.name, material.metallicFactor = given.name, 0.0  # glTF's default is bare metal
            if given.image is not None:
                material.baseColorFactor = None
        pbr, others = (
            {
                name: self._texture(value) if name.endswith("Texture") else np.array(value).tolist()
                for name in names
                if (value := getattr(material, name)) is not None
            }
            for names in (_PBR, _OTHERS)
        )
        if material.baseColorFactor is not None:
            pbr["baseColorFactor"] = (material.baseColorFactor / 255).tolist()
        if others.get("alphaMode") != "MASK":
            others.pop("alphaCutoff", None)
        return others | {"pbrMetallicRoughness": pbr}

    def _texture(self, image: Any) -> dict[str, int]:
        if id(image) not in self._written:
            data = _encoded(image)
            stored = {"bufferView": self.glb.add_view(data), "mimeType": _MIME_TYPES[data[:3]]}
            source = self._append("images", stored)
            self._written[id(image)] = self._append("textures", {"source": source})
        return {"index": self._written[id(image)]}

    def _append(self, key: str, entry: dict[str, Any]) -> int:
        self.glb.tree.setdefault(key, []).append(entry)
        return len(self.glb.tree[key]) - 1


def _scene_of(cloud: Cloud) -> Any:
    """Our own PLY reader takes only the geometry, so trimesh fetches colours and textures."""
    if cloud.scene is not None:
        return cloud.scene
    if cloud.path is not None and cloud.path.suffix.lower() == ".ply":
        try:
            return trimesh.load_scene(cloud.path, process=False)
        except ValueError as error:
            warnings.warn(f"its colours are left out: {error}", LeftOutWarning, stacklevel=2)
    bare: Any = trimesh.PointCloud(cloud.points)
    if cloud.faces is not None:
        bare = trimesh.Trimesh(cloud.points, cloud.faces, process=False)
    return trimesh.Scene({"body": bare})


def _uv_of(part: Any) -> np.ndarray | None:
    uv = getattr(part.visual, "uv", None)
    return np.nan_to_num(uv) if uv is not None and len(uv) == len(part.vertices) else None


def _colours_of(part: Any) -> np.ndarray:
    """(V, 4) bytes, or no rows if the part has no colours of its own."""
    if getattr(part.visual, "kind", None) in ("vertex", "face"):
        return np.asarray(part.visual.vertex_colors)
    colours = getattr(part.visual, "vertex_attributes", {}).get("color")
    return np.empty((0, 4)) if colours is None else trimesh.visual.color.to_rgba(colours)


def _encoded(image: Any) -> bytes:
    """The very bytes of a JPEG or PNG that was read from a file, and else a lossless PNG."""
    stream = getattr(image, "fp", None)  # Pillow keeps it until the pixels are decoded
    if isinstance(stream, io.BytesIO) and stream.getvalue()[:3] in _MIME_TYPES:
        return stream.getvalue()
    image.convert("RGBA" if image.has_transparency_data else "RGB").save(
        stream := io.BytesIO(), "PNG"
    )
    return stream.getvalue()
