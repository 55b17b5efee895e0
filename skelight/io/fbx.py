"""The meshes of an FBX file, through ufbx."""

import ctypes
import gc
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.columns import ColumnRequest
from skelight.io.declared_units import plausible_unit, unit_measuring
from skelight.io.limits import require_within_limit
from skelight.io.meshes import from_trimesh, triangulate


def read_fbx(path: Path, request: ColumnRequest) -> Cloud:
    """Every visible mesh as the file poses it, in the file's own axes and unit."""
    import trimesh

    scene = trimesh.Scene()
    with open_fbx(path, evaluate_skinning=True, ignore_animation=True) as fbx:
        for node in fbx.nodes:
            if node.mesh is not None and node.visible:
                require_within_limit(node.mesh.num_vertices)
                for part in _parts(node, path):
                    scene.add_geometry(part, geom_name=node.name or None)
        up, metres = int(fbx.settings.axes.up), fbx.settings.unit_meters
    if not scene.geometry:
        raise SkelightError("it holds no mesh; it may be only a skeleton or an animation")
    cloud = from_trimesh(scene)
    cloud.up = "xyzy"[up // 2]  # ufbx counts +x, -x, +y, -y, +z, -z, unknown
    cloud.unit = plausible_unit(unit_measuring(metres), cloud.points)
    return cloud


@contextmanager
def open_fbx(path: Path, **options: Any) -> Iterator[Any]:
    """The file's `ufbx.Scene`, loaded with ufbx's `options`. Copy out whatever should last."""
    import ufbx

    with ufbx.load_memory(path.read_bytes(), **options) as scene:
        _keep_wrappers_alive(scene)
        yield scene


def _keep_wrappers_alive(scene: Any) -> None:
    """Avoid two crashes of ufbx 0.0.5, at the cost of never freeing its small Python wrappers.

    It loses a reference each time it hands out an element, and its context shows the garbage
    collector freed memory once the scene is closed. Both calls are in CPython's stable ABI.
    """
    for element in scene.elements:
        ctypes.pythonapi._Py_SetRefcnt(ctypes.py_object(element), ctypes.c_ssize_t(1 << 30))
    (context,) = (own for own in gc.get_referents(scene) if type(own).__name__ == "Context")
    ctypes.pythonapi.PyObject_GC_UnTrack(ctypes.py_object(context))


def matrix(affine: Any) -> np.ndarray:
    """(4, 4) from a `ufbx.Matrix`."""
    return np.vstack([np.array(affine).T, [0, 0, 0, 1]])


def _array(rows: Any, width: int) -> np.ndarray:
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, width)


def _parts(node: Any, path: Path) -> Iterator[Any]:
    """A node's mesh in world coordinates, as a `trimesh.Trimesh` for each of its materials."""
    import trimesh

    mesh = node.mesh
    positions = _array(mesh.skinned_position.values, 3)
    placement = matrix(node.geometry_to_world)
    if mesh.skinned_is_local:
        positions = trimesh.transform_points(positions, placement)
    if not mesh.num_triangles:
        yield from [trimesh.PointCloud(positions)] if len(positions) else []
        return
    sizes = np.fromiter((face.num_indices for face in mesh.faces), int)
    triangles = triangulate(np.arange(sizes.sum()), sizes)  # of polygon corners
    if np.linalg.det(placement) < 0:
        triangles = triangles[:, ::-1]
    vertex_of = np.fromiter(mesh.skinned_position.indices, int)
    has_uv = mesh.vertex_uv.exists
    uvs = _array(mesh.vertex_uv.values, 2) if has_uv else np.zeros((1, 2))
    uv_of = np.fromiter(mesh.vertex_uv.indices, int) if has_uv else np.zeros_like(vertex_of)
    # Corners that share both a position and texture coordinates become one vertex.
    uvs, distinct_uv = np.unique(uvs, axis=0, return_inverse=True)
    keys = vertex_of * len(uvs) + distinct_uv[uv_of]
    slots = np.fromiter(mesh.face_material, int) if len(mesh.face_material) else 0 * sizes
    slots = np.repeat(slots, np.maximum(sizes - 2, 0))
    for slot in map(int, np.unique(slots)):
        used, faces = np.unique(keys[triangles[slots == slot]], return_inverse=True)
        part = trimesh.Trimesh(positions[used // len(uvs)], faces, process=False)
        if slot < len(node.materials):
            material = _material(node.materials[slot], path)
            part.visual = trimesh.visual.TextureVisuals(uvs[used % len(uvs)], material)
        yield part


def _material(material: Any, path: Path) -> Any:
    """The base colour, or its texture if that is embedded or can be found beside the file."""
    import trimesh
    from PIL import Image

    base, image = material.pbr.base_color, None
    if (texture := base.texture) is not None:
        name = PureWindowsPath(texture.relative_filename or texture.filename).as_posix()
        with suppress(OSError, ValueError):
            data = texture.content or trimesh.resolvers.FilePathResolver(str(path)).get(name)
            image = Image.open(io.BytesIO(data))
    colour = [*np.clip(base.value_vec4[:3], 0, 1), 1.0] if image is None else None
    return trimesh.visual.material.PBRMaterial(
        material.name, baseColorTexture=image, baseColorFactor=colour, metallicFactor=0.0
    )
