"""Skinned glTF characters, posed by their own rigs. They are truth that we did not make."""

import re
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.rotations import swing
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.io.gltf import Glb

# The first bones of the arms and the legs, in the common rigs and in Khronos' sample.
_UPPER_ARM = re.compile(r"upper_?arm|(left|right)arm$|shoulder(left|right)|arm_joint_(l__4_|r)$")
_THIGH = re.compile(r"thigh|up(per)?_?leg|hip(left|right)|leg_joint_[lr]_1")
_HELPER = re.compile("twist|roll")


class Character:
    """A character in its file's own pose, which must stand on Y and face +Z.

    Attributes:
        limbs: (4, 3) the nodes of the left and right arm and leg, from shoulder or hip outwards.
    """

    def __init__(self, path: Path) -> None:
        with error_context(path), unreadable_as("a skinned GLB"):
            self._glb = Glb(path.read_bytes())
            self._tree = self._glb.tree
            self._read_nodes()
            self._read_meshes()
            self.limbs = np.vstack([self._limb_pair(_UPPER_ARM), self._limb_pair(_THIGH)])

    def posed(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and joints (20, 3) in the armature's world rotations. Only limbs have joints."""
        own: dict[int, np.ndarray] = {}
        spine = self._lineage(self._fork(*self.limbs[:2, 0]))
        spine = spine[spine.index(self._fork(*self.limbs[2:, 0])) :]
        for node, bone in zip(
            spine, np.linspace(0, 3, len(spine)).round().astype(int), strict=True
        ):
            own[node] = pose[bone]
        bones = np.vstack([armature.ARMS[:, 1:], armature.LEGS[:, :3]])
        for nodes, chain, limb in zip(self.limbs, bones, tree.LIMBS[1:], strict=True):
            straight = np.eye(3)
            for node, child, bone in zip(nodes, nodes[1:], chain, strict=False):
                span = straight @ (self.heads[child] - self.heads[node])
                straight = swing(span, tree.BONE_AXES[limb[0], :, 1]) @ straight
                own[node] = pose[bone] @ straight
            own[nodes[2]] = pose[chain[2]] @ (np.eye(3) if limb[0] in tree.HIPS else straight)
        world = np.empty((len(self.heads), 3, 3))
        for node, parent in enumerate(self.parents):
            world[node] = own.get(node, pose[0] if parent < 0 else world[parent])
        heads = armature.posed_heads(self.heads, world, self.parents)
        joints = np.full((tree.JOINTS, 3), np.nan)
        joints[tree.LIMB_JOINTS] = heads[self.limbs.ravel()]
        matrices = armature.transforms(self.heads, world, heads)
        return armature.skin(self.vertices, self.weights, matrices), joints

    def _read_nodes(self) -> None:
        """Renumbered so that parents come first."""
        nodes = self._tree["nodes"]
        self._order = list(self._tree["scenes"][self._tree.get("scene", 0)]["nodes"])
        parents, placed = [-1] * len(self._order), list[np.ndarray]()
        for number, index in enumerate(self._order):  # the list grows as it is walked
            node, own = nodes[index], np.eye(4)
            turn = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix()
            own[:3] = np.column_stack(
                [turn * node.get("scale", 1), node.get("translation", [0] * 3)]
            )
            own = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else own
            placed.append(own if parents[number] < 0 else placed[parents[number]] @ own)
            self._order += node.get("children", [])
            parents += [number] * len(node.get("children", []))
        self.names = [nodes[index].get("name", "").lower() for index in self._order]
        self.parents, self._placed = np.array(parents), np.array(placed)
        self.heads = self._placed[:, :3, 3]

    def _read_meshes(self) -> None:
        vertices, faces, weights = list[np.ndarray](), [], []
        for node in (self._tree["nodes"][index] for index in self._order):
            if "skin" not in node:
                continue
            skin = self._tree["skins"][node["skin"]]
            bones = np.array([self._order.index(index) for index in skin["joints"]])
            matrices = self._placed.copy()
            matrices[bones] @= self._glb.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT
            for part in self._tree["meshes"][node["mesh"]]["primitives"]:
                own, slots, shares = (
                    self._glb.array(part["attributes"][key])
                    for key in ("POSITION", "JOINTS_0", "WEIGHTS_0")
                )
                dense = np.zeros((len(own), len(matrices)))
                np.add.at(dense, (np.arange(len(own))[:, None], bones[slots]), shares)
                weights.append(dense / dense.sum(axis=1, keepdims=True))
                corners = (
                    self._glb.array(part["indices"]) if "indices" in part else np.arange(len(own))
                )
                faces.append(corners.reshape(-1, 3).astype(int) + sum(map(len, vertices)))
                vertices.append(armature.skin(own, weights[-1], matrices[:, :3]))
        if not vertices:
            raise SkelightError("it has no skinned mesh")
        self.vertices, self.faces, self.weights = map(np.vstack, (vertices, faces, weights))

    def _limb_pair(self, pattern: re.Pattern[str]) -> np.ndarray:
        """(2, 3) the left and the right limb. Each follows its farthest child."""
        limbs = [
            [n]
            for n, name in enumerate(self.names)
            if pattern.search(name) and not _HELPER.search(name)
        ]
        if len(limbs) != 2:
            raise SkelightError(f"{len(limbs)} bones, not 2, have a name like {pattern.pattern}")
        for limb in 2 * limbs:
            children = np.flatnonzero(self.parents == limb[-1])
            limb.append(
                children[
                    np.linalg.norm(self.heads[children] - self.heads[limb[-1]], axis=1).argmax()
                ]
            )
        return np.array(sorted(limbs, key=lambda limb: -self.heads[limb[0], 0]))

    def _lineage(self, node: int) -> list[int]:
        return [] if node < 0 else [*self._lineage(self.parents[node]), node]

    def _fork(self, first: int, second: int) -> int:
        return max(set(self._lineage(first)) & set(self._lineage(second)))
