"""Binary glTF, for 3D editors."""

from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.skeleton_data import SkeletonData
from skelight.io.gltf import Glb
from skelight.viz.colours import edge_colours
from skelight.viz.tubes import SIDES, tube_mesh


def write_glb(skeleton: SkeletonData, path: Path) -> None:
    """The objects `nodes`, `axes`, `tubes` and `sheets`, in the input's frame.

    glTF's vertices are float32, so they are stored about their middle, and that is a translation.
    """
    import trimesh

    middle = (skeleton.nodes.min(axis=0) + skeleton.nodes.max(axis=0)) / 2
    nodes = skeleton.nodes - middle
    parts: dict[str, Any] = {"nodes": trimesh.PointCloud(nodes)}
    if len(skeleton.edges):
        vertices, faces = tube_mesh(skeleton)
        colours = np.repeat(edge_colours(skeleton), 2 * SIDES, axis=0)
        lines = [trimesh.path.entities.Line(edge) for edge in skeleton.edges]
        parts["axes"] = trimesh.path.Path3D(lines, nodes, process=False)
        parts["tubes"] = trimesh.Trimesh(
            vertices - middle, faces, vertex_colors=colours, process=False
        )
    if len(skeleton.faces):
        parts["sheets"] = trimesh.Trimesh(nodes, skeleton.faces, process=False)
    scene, placed = trimesh.Scene(), trimesh.transformations.translation_matrix(middle)
    for name, geometry in parts.items():
        scene.add_geometry(geometry, name, name, transform=placed)
    path.write_bytes(bytes(Glb(trimesh.exchange.gltf.export_glb(scene))))
