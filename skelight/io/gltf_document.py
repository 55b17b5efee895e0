"""A glTF file's data as its specification defines it: accessors, nodes, morph targets and skins."""

import base64
import json
import struct
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from skelight.errors import SkelightError
from skelight.io.gltf import Glb
from skelight.io.limits import require_within_limit

DRACO, INSTANCING = "KHR_draco_mesh_compression", "EXT_mesh_gpu_instancing"
_UNDERSTOOD = (DRACO, INSTANCING, "KHR_mesh_quantization")
_APPEARANCE = ("_materials_", "_texture_", "_lights_")  # these extensions move no vertex

type Json = dict[str, Any]


def read_tree(path: Path) -> Json:
    """The JSON of a `.glb` or `.gltf`. A required extension that we do not read is refused."""
    with path.open("rb") as file:
        start = file.read(20)
        if start.startswith(b"glTF"):
            version, size, json_size = struct.unpack_from("<3I", start, 4)
            if version == 2 and size > path.stat().st_size:
                raise SkelightError(f"the file is cut off: its header promises {size} bytes")
            tree = json.loads(file.read(json_size)) if version == 2 else {}
        else:
            tree = json.loads(start + file.read())
    if not str(tree.get("asset", {}).get("version")).startswith("2"):
        raise SkelightError("it is not glTF 2.0")
    unread = [
        name
        for name in tree.get("extensionsRequired", ())
        if name not in _UNDERSTOOD and not any(part in name for part in _APPEARANCE)
    ]
    if unread:
        raise SkelightError(
            f"it requires the glTF extension {', '.join(unread)}, which skelight does not read; "
            "export it without that"
        )
    return tree


def node_matrix(node: Json) -> np.ndarray:
    """(4, 4) from a node's frame to its parent's."""
    from scipy.spatial.transform import Rotation

    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T.astype(float)
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix()
    matrix[:3, :3] *= node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


class GltfDocument(Glb):
    """A `.glb` or `.gltf`, with its buffers gathered into one and Draco decoded."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.tree = read_tree(path)
        starts = []
        for buffer in self.tree.get("buffers", ()):
            starts.append(len(self.buffer))
            self.buffer += _buffer_bytes(buffer.get("uri"), path)
            self.buffer += bytes(-len(self.buffer) % 4)
        for view in self.tree.get("bufferViews", ()):
            view |= {"buffer": 0, "byteOffset": starts[view["buffer"]] + view.get("byteOffset", 0)}
        self._decoded: dict[int, np.ndarray] = {}
        for mesh in self.tree.get("meshes", ()):
            for primitive in mesh["primitives"]:
                if draco := primitive.get("extensions", {}).pop(DRACO, None):
                    self._decode_draco(primitive, draco)

    def values(self, accessor: int) -> np.ndarray:
        """(count, width), with sparse entries filled in and normalised integers as fractions."""
        described = self.tree["accessors"][accessor]
        require_within_limit(described["count"])
        if accessor in self._decoded:
            values = self._decoded[accessor]
        elif "bufferView" in described:
            values = self.array(accessor)
        else:
            empty = self._array_of(described | {"bufferView": 0, "byteOffset": 0, "count": 0})
            values = np.zeros((described["count"], empty.shape[1]), empty.dtype)
        if sparse := described.get("sparse"):
            common = described | {"count": sparse["count"], "byteOffset": 0}
            rows = self._array_of(common | sparse["indices"] | {"type": "SCALAR"})
            values[rows[:, 0]] = self._array_of(common | sparse["values"])
        if described.get("normalized") and values.dtype.kind in "iu":
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values

    def indices(self, primitive: Json) -> np.ndarray:
        """(I,) the vertices in the order in which the primitive draws them."""
        if "indices" in primitive:
            return self.values(primitive["indices"]).ravel().astype(np.int64)
        return np.arange(len(self.values(primitive["attributes"]["POSITION"])))

    def scene_nodes(self) -> list[int]:
        """The nodes of the default scene, parents first."""
        scenes = self.tree.get("scenes") or [{}]
        return self._descendants(scenes[self.tree.get("scene", 0)].get("nodes", []))

    @cached_property
    def parents(self) -> np.ndarray:
        """(nodes,) each node's parent, or -1."""
        parents = np.full(len(self.tree.get("nodes", ())), -1)
        for index, node in enumerate(self.tree.get("nodes", ())):
            parents[node.get("children", [])] = index
        return parents

    @cached_property
    def local_matrices(self) -> np.ndarray:
        """(nodes, 4, 4) from each node's frame to its parent's."""
        return np.array([node_matrix(node) for node in self.tree.get("nodes", ())])

    @cached_property
    def world_matrices(self) -> np.ndarray:
        """(nodes, 4, 4) from each node's frame to the scene's."""
        world = self.local_matrices.copy()
        for node in self._descendants(np.flatnonzero(self.parents < 0).tolist()):
            if self.parents[node] >= 0:
                world[node] = world[self.parents[node]] @ world[node]
        return world

    def skin_weights(self, primitive: Json) -> tuple[np.ndarray, np.ndarray]:
        """Each vertex's joints (V, K), as indices into its skin's, and weights that sum to 1."""
        attributes = primitive["attributes"]
        sets = range(sum(name.startswith("JOINTS_") for name in attributes))
        joints = np.hstack([self.values(attributes[f"JOINTS_{n}"]) for n in sets]).astype(int)
        weights = np.hstack([self.values(attributes[f"WEIGHTS_{n}"]) for n in sets], dtype=float)
        weights[~weights.any(axis=1), 0] = 1
        return np.where(weights > 0, joints, 0), weights / weights.sum(axis=1, keepdims=True)

    def deformed(self, node: int, primitive: Json) -> dict[str, np.ndarray]:
        """`POSITION` and any `NORMAL`, each (V, 3), after morph targets and linear blend skinning.

        With a skin they are in the scene's frame, since glTF then ignores the node's own
        transform (specification, section 3.7.3.2). Without one they are in the node's frame.
        """
        described, attributes = self.tree["nodes"][node], primitive["attributes"]
        amounts = described.get("weights") or self.tree["meshes"][described["mesh"]].get("weights")
        vectors = {}
        for name in attributes.keys() & {"POSITION", "NORMAL"}:
            vectors[name] = self.values(attributes[name]).astype(float)
            for amount, target in zip(amounts or (), primitive.get("targets", ()), strict=False):
                if amount and name in target:
                    vectors[name] += amount * self.values(target[name])
        if "skin" in described:
            matrices = self._vertex_matrices(node, primitive)
            vectors = {name: np.matvec(matrices[..., :3, :3], v) for name, v in vectors.items()}
            vectors["POSITION"] += matrices[..., :3, 3]
        if "NORMAL" in vectors:
            vectors["NORMAL"] /= np.linalg.norm(vectors["NORMAL"], axis=1, keepdims=True) + 1e-30
        return vectors

    def _vertex_matrices(self, node: int, primitive: Json) -> np.ndarray:
        """(V, 4, 4) each vertex's blend of its joints' matrices."""
        if "JOINTS_0" not in primitive["attributes"]:
            return self.world_matrices[node]
        skin = self.tree["skins"][self.tree["nodes"][node]["skin"]]
        matrices = self.world_matrices[skin["joints"]]
        if "inverseBindMatrices" in skin:
            inverse_binds = self.values(skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT
            matrices = matrices @ inverse_binds[: len(matrices)]
        joints, weights = self.skin_weights(primitive)
        blend = np.zeros((len(joints), 4, 4))
        for joint, weight in zip(joints.T, weights.T, strict=True):
            blend += weight[:, None, None] * matrices[joint]
        return blend

    def _descendants(self, roots: list[int]) -> list[int]:
        order = list(roots)
        for node in order:  # the list grows as it is walked
            order += self.tree["nodes"][node].get("children", [])
            if len(order) > len(self.tree["nodes"]):
                raise SkelightError("its nodes do not form a tree")
        return order

    def _array_of(self, accessor: Json) -> np.ndarray:
        """The stored array of an accessor that is not in the file's list."""
        self.tree["accessors"].append(accessor)
        values = self.array(len(self.tree["accessors"]) - 1)
        self.tree["accessors"].pop()
        return values

    def _decode_draco(self, primitive: Json, draco: Json) -> None:
        import DracoPy

        view = self.tree["bufferViews"][draco["bufferView"]]
        start = view["byteOffset"]
        mesh = DracoPy.decode(bytes(self.buffer[start : start + view["byteLength"]]))
        by_id = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
        for name, unique_id in draco["attributes"].items():
            self._decoded[primitive["attributes"][name]] = by_id[unique_id]
        if len(faces := getattr(mesh, "faces", ())):
            primitive |= {"indices": self.add(np.ravel(faces), "<u4"), "mode": 4}


def _buffer_bytes(uri: str | None, path: Path) -> bytes:
    import trimesh

    if uri is None:  # the binary chunk, which follows the JSON
        with path.open("rb") as file:
            file.seek(28 + struct.unpack_from("<I", file.read(16), 12)[0])
            return file.read()
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    try:
        return trimesh.resolvers.FilePathResolver(str(path)).get(unquote(uri))
    except OSError as error:
        raise SkelightError(f"its data file {unquote(uri)!r} is not beside it") from error
