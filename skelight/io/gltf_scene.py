"""glTF as a viewer shows it before any animation plays.

trimesh reads plain meshes and their materials. It does not apply skins, morph targets, instancing,
or sparse and quantized accessors, so a file with those is first rewritten as plain meshes.
"""

import io
from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.io.columns import ColumnRequest
from skelight.io.declared_units import plausible_unit
from skelight.io.gltf_document import (
    DRACO,
    INSTANCING,
    GltfDocument,
    Json,
    node_matrix,
    read_tree,
)
from skelight.io.meshes import from_trimesh, triangulate

_TRIANGLES, _FAN = 4, 6
_APPEARANCE = ("TEXCOORD_0", "COLOR_0")


def read_gltf(path: Path, request: ColumnRequest) -> Cloud:
    """Every mesh of the default scene, in the scene's frame, where Y is up."""
    import trimesh

    if _is_plain(read_tree(path)) and path.suffix.lower() == ".glb":
        scene = trimesh.load_scene(path, process=False)
    else:
        plain = io.BytesIO(bytes(_flattened(GltfDocument(path))))
        resolver = trimesh.resolvers.FilePathResolver(str(path))
        scene = trimesh.load_scene(plain, "glb", resolver=resolver, process=False)
    cloud = from_trimesh(scene)
    cloud.up, cloud.unit = "y", plausible_unit("m", cloud.points)
    return cloud


def _is_plain(tree: Json) -> bool:
    primitives = [part for mesh in tree.get("meshes", ()) for part in mesh["primitives"]]
    extensions = {*tree.get("extensionsUsed", ()), *tree.get("extensionsRequired", ())}
    return not (
        tree.get("skins")
        or extensions & {DRACO, INSTANCING, "KHR_mesh_quantization"}
        or any("sparse" in accessor for accessor in tree.get("accessors", ()))
        or any("targets" in part or part.get("mode") == _FAN for part in primitives)
    )


def _flattened(document: GltfDocument) -> GltfDocument:
    """Rewrite the scene as a root node with a plain mesh for each thing that it draws."""
    tree, nodes, meshes = document.tree, list[Json](), list[Json]()
    for index in document.scene_nodes():
        if "mesh" not in (node := tree["nodes"][index]):
            continue
        mesh = tree["meshes"][node["mesh"]]
        parts = [
            _plain_primitive(document, index, part)
            for part in mesh["primitives"]
            if "POSITION" in part["attributes"]
        ]
        world = np.eye(4) if "skin" in node else document.world_matrices[index]
        for instance in _instances(document, node):
            nodes.append({"mesh": len(meshes), "matrix": (world @ instance).T.ravel().tolist()})
        meshes.append({"name": mesh.get("name", "mesh"), "primitives": parts})
    scenes = [{"nodes": list(range(len(nodes)))}]
    tree |= {"nodes": nodes, "meshes": meshes, "scene": 0, "scenes": scenes}
    return document


def _plain_primitive(document: GltfDocument, node: int, primitive: Json) -> Json:
    stored = primitive["attributes"]
    arrays = document.deformed(node, primitive)
    arrays |= {name: document.values(stored[name]) for name in _APPEARANCE if name in stored}
    plain = {key: own for key, own in primitive.items() if key in ("indices", "material", "mode")}
    plain["attributes"] = {name: document.add(values) for name, values in arrays.items()}
    if primitive.get("mode") == _FAN:
        corners = document.indices(primitive)
        triangles = triangulate(corners, np.array([len(corners)]))
        plain |= {"indices": document.add(triangles.ravel(), "<u4"), "mode": _TRIANGLES}
    return plain


def _instances(document: GltfDocument, node: Json) -> list[np.ndarray]:
    """A (4, 4) matrix for each copy of the node's mesh, in the node's frame."""
    attributes = node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {})
    names = sorted(attributes.keys() & {"TRANSLATION", "ROTATION", "SCALE"})
    copies = zip(*(document.values(attributes[name]) for name in names), strict=True)
    keys = [name.lower() for name in names]
    return [node_matrix(dict(zip(keys, copy, strict=True))) for copy in copies] or [np.eye(4)]
