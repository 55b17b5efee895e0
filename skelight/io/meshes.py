"""OBJ and STL, trimesh's objects in memory, and polygons as triangles."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.io.columns import ColumnRequest
from skelight.io.limits import require_within_limit


def read_mesh(path: Path, request: ColumnRequest) -> Cloud:
    """An OBJ or STL file, with its vertices unmerged and its materials in `Cloud.scene`."""
    import trimesh

    return from_trimesh(trimesh.load_scene(path, process=False))


def from_trimesh(geometry: Any) -> Cloud:
    """All meshes of a scene, in their places; or all its points, if it has no faces."""
    import trimesh

    scene = geometry if isinstance(geometry, trimesh.Scene) else trimesh.Scene(geometry)
    vertices, faces, start = [], [], 0
    for _, part, transform in placed_parts(scene):
        vertices.append(np.asarray(part.vertices))
        if (transform != np.eye(4)).any():
            vertices[-1] = vertices[-1] @ transform[:3, :3].T + transform[:3, 3]
        if isinstance(part, trimesh.Trimesh):
            own = np.asarray(part.faces).reshape(-1, 3)
            faces.append(own + start if start else own)
        start += len(part.vertices)
        require_within_limit(start)
    if not vertices:
        raise SkelightError("it holds no geometry, or is cut off")
    return Cloud(joined(vertices), joined(faces) if faces else None, scene=scene)


def placed_parts(scene: Any) -> Iterator[tuple[str, Any, np.ndarray]]:
    """Each instance of a geometry in a scene: its name, itself, and its 4 x 4 placement."""
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        yield name, scene.geometry[name], transform


def joined(parts: list[np.ndarray]) -> np.ndarray:
    """`np.concatenate`, which does not copy a lone part."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def triangulate(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Fan triangulation (F, 3) of polygons whose `corners` are listed one after another.

    `sizes` (P,) has each polygon's number of corners.
    """
    sizes = sizes.astype(np.int64)
    triangles = np.maximum(sizes - 2, 0)
    apexes = np.repeat(np.cumsum(sizes) - sizes, triangles)
    edges = apexes + np.arange(len(apexes)) - np.repeat(np.cumsum(triangles) - triangles, triangles)
    return corners[np.column_stack([apexes, edges + 1, edges + 2])]


def polygons_from_lines(lines: list[str], skip: int = 0) -> np.ndarray:
    """Triangles from rows of `skip` other values, a count, that many indices, and any extras."""
    corners: list[str] = []
    sizes = []
    for line in lines:
        words = line.split()[skip:]
        sizes.append(int(words[0]))
        if not 0 <= sizes[-1] < len(words):
            raise SkelightError(f"the face {line.strip()!r} lacks some of its corners")
        corners += words[1 : 1 + sizes[-1]]
    return triangulate(np.array(corners, dtype=np.int64), np.array(sizes))
