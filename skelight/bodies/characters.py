"""Skinned glTF characters, posed by their own rigs. Their joints are independent ground truth."""

import re
from pathlib import Path

import numpy as np

from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.rotations import swing
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.io.gltf_document import GltfDocument

# The first bones of the arms and the legs, in the common rigs and in Khronos' sample.
_UPPER_ARM = re.compile(r"upper_?arm|(left|right)arm$|shoulder(left|right)|arm_joint_(l__4_|r)$")
_THIGH = re.compile(r"thigh|up(per)?_?leg|hip(left|right)|leg_joint_[lr]_1")
_HELPER = re.compile("twist|roll")


class Character:
    """A character in its file's own pose, which must stand on Y and face +Z.

    Attributes:
        names, parents, heads: of the scene's B nodes, parents first. `heads` is (B, 3).
        vertices, faces, weights: (V, 3), (F, 3) and the skin weights (V, B).
        limbs: (4, 3) the nodes of the left and right arm and leg, from shoulder or hip outwards.
    """

    def __init__(self, path: Path) -> None:
        with error_context(path), unreadable_as("a skinned GLB"):
            document = GltfDocument(path)
            order = document.scene_nodes()
            index_of = np.full(len(document.parents) + 1, -1)  # the last is for a root's parent
            index_of[order] = np.arange(len(order))
            self.names = [document.tree["nodes"][node].get("name", "").lower() for node in order]
            self.parents = index_of[document.parents[order]]
            self.heads = document.world_matrices[order, :3, 3]
            self._read_meshes(document, index_of)
            self.limbs = np.vstack([self._limb_pair(_UPPER_ARM), self._limb_pair(_THIGH)])

    def posed(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Retarget `pose`, the armature's world rotations (bones, 3, 3), by linear blend skinning.

        Returns the vertices (V, 3) and the joints (20, 3), which are NaN but for the limbs.
        """
        driven: dict[int, np.ndarray] = {}
        spine = self._ancestors(self._common_ancestor(*self.limbs[:2, 0]))
        spine = spine[spine.index(self._common_ancestor(*self.limbs[2:, 0])) :]
        for node, bone in zip(
            spine, np.linspace(0, 3, len(spine)).round().astype(int), strict=True
        ):
            driven[node] = pose[bone]
        bones = np.vstack([armature.ARMS[:, 1:], armature.LEGS[:, :3]])
        for nodes, chain, limb in zip(self.limbs, bones, tree.LIMBS[1:], strict=True):
            to_t_pose = np.eye(3)
            for node, child, bone in zip(nodes, nodes[1:], chain, strict=False):
                span = to_t_pose @ (self.heads[child] - self.heads[node])
                to_t_pose = swing(span, tree.BONE_AXES[limb[0], :, 1]) @ to_t_pose
                driven[node] = pose[bone] @ to_t_pose
            driven[nodes[2]] = pose[chain[2]] @ (np.eye(3) if limb[0] in tree.HIPS else to_t_pose)
        world = np.empty((len(self.heads), 3, 3))
        for node, parent in enumerate(self.parents):
            world[node] = driven.get(node, pose[0] if parent < 0 else world[parent])
        heads = armature.posed_heads(self.heads, world, self.parents)
        joints = np.full((tree.JOINTS, 3), np.nan)
        joints[tree.LIMB_JOINTS] = heads[self.limbs.ravel()]
        matrices = armature.transforms(self.heads, world, heads)
        return armature.skin(self.vertices, self.weights, matrices), joints

    def _read_meshes(self, document: GltfDocument, index_of: np.ndarray) -> None:
        vertices, faces, weights = list[np.ndarray](), [], []
        for node in document.scene_nodes():
            if "skin" not in (described := document.tree["nodes"][node]):
                continue
            bones = index_of[document.tree["skins"][described["skin"]]["joints"]]
            for primitive in document.tree["meshes"][described["mesh"]]["primitives"]:
                joints, shares = document.skin_weights(primitive)
                weights.append(np.zeros((len(joints), len(self.heads))))
                np.add.at(weights[-1], (np.arange(len(joints))[:, None], bones[joints]), shares)
                faces.append(document.indices(primitive).reshape(-1, 3) + sum(map(len, vertices)))
                vertices.append(document.deformed(node, primitive)["POSITION"])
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

    def _ancestors(self, node: int) -> list[int]:
        return [] if node < 0 else [*self._ancestors(self.parents[node]), node]

    def _common_ancestor(self, first: int, second: int) -> int:
        return max(set(self._ancestors(first)) & set(self._ancestors(second)))
