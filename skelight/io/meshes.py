"""OBJ, STL and glTF, and trimesh's objects in memory."""

from pathlib import Path
from typing import Any

import numpy as np

from skelight.cloud import Cloud
from skelight.errors import SkelightError


def read_mesh(path: Path) -> Cloud:
    import trimesh

    return from_trimesh(trimesh.load_scene(path, process=False))


def from_trimesh(geometry: Any) -> Cloud:
    """All meshes of a scene, in their places; or all its points, if it has no faces."""
    import trimesh

    scene = geometry if isinstance(geometry, trimesh.Scene) else trimesh.Scene(geometry)
    vertices, faces, start = [], [np.empty((0, 3), np.int64)], 0
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        part = scene.geometry[name]
        vertices.append(np.asarray(part.vertices) @ transform[:3, :3].T + transform[:3, 3])
        if isinstance(part, trimesh.Trimesh):
            faces.append(np.asarray(part.faces).reshape(-1, 3) + start)
        start += len(part.vertices)
    if not vertices:
        raise SkelightError("it holds no geometry, or is cut off")
    return Cloud(np.concatenate(vertices), np.concatenate(faces), scene=scene)


def triangulate(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Fans (F, 3) over polygons whose `corners` are listed one after another."""
    sizes = sizes.astype(np.int64)
    fans = np.maximum(sizes - 2, 0)
    hubs = np.repeat(np.cumsum(sizes) - sizes, fans)
    spokes = hubs + np.arange(len(hubs)) - np.repeat(np.cumsum(fans) - fans, fans)
    return corners[np.column_stack([hubs, spokes + 1, spokes + 2])]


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


def require_rows(name: str, promised: int, found: int) -> None:
    if not 0 <= promised <= found:
        raise SkelightError(
            f"the file is cut off: its header promises {promised} {name}, and it holds {found}"
        )
