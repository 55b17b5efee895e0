"""Plain players of glTF and BVH, written from the formats' own rules; and a skeleton to play."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from skelight import Skeleton
from skelight.bodies import joints as tree
from skelight.core.body import Body
from skelight.io.gltf import Glb
from tests.support import puppets


class Player:
    """Skinning as the glTF specification words it."""

    def __init__(self, path, person=0):
        self.glb = Glb(Path(path).read_bytes())
        self.tree, self.skin = self.glb.tree, self.glb.tree["skins"][person]
        self.person = person
        if "meshes" not in self.tree:
            return
        (self.part,) = self.tree["meshes"][person]["primitives"]
        self.vertices, self.bones, self.weights = (
            self.glb.array(self.part["attributes"][key])
            for key in ("POSITION", "JOINTS_0", "WEIGHTS_0")
        )

    @property
    def faces(self):
        return self.glb.array(self.part["indices"]).reshape(-1, 3).astype(int)

    def play(self, animation=None, frame=0):
        """The vertices, if there is a mesh, and each bone's matrix."""
        nodes = [dict(node) for node in self.tree["nodes"]]
        for clip in (a for a in self.tree["animations"] if a["name"] == animation):
            for channel in clip["channels"]:
                values = self.glb.array(clip["samplers"][channel["sampler"]]["output"])
                nodes[channel["target"]["node"]][channel["target"]["path"]] = values[frame]
        placed = {}

        def place(index, parent):
            own = np.eye(4)
            own[:3, :3] = Rotation.from_quat(nodes[index].get("rotation", [0, 0, 0, 1])).as_matrix()
            own[:3, 3] = nodes[index].get("translation", 0)
            placed[index] = parent @ own
            for child in nodes[index].get("children", []):
                place(child, placed[index])

        for root in self.tree["scenes"][0]["nodes"]:
            place(root, np.eye(4))
        matrices = np.array([placed[index] for index in self.skin["joints"]])
        if "meshes" not in self.tree:
            return None, matrices
        binds = self.glb.array(self.skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT
        morph = next(node for node in nodes if node.get("skin") == self.person).get("weights", 0)
        vertices = self.vertices + morph * self.glb.array(self.part["targets"][0]["POSITION"])
        own = (self.weights[..., None, None] * (matrices @ binds)[self.bones]).sum(axis=1)
        return np.vecdot(own[:, :3, :3], vertices[:, None]) + own[:, :3, 3], matrices


def bvh_joints(path):
    """(T, B, 3), by the format's own rules; and a skeleton to play."""
    hierarchy, motion = Path(path).read_text().split("MOTION")
    frames = np.loadtxt(motion.splitlines()[3:], ndmin=2)
    stack, joints = [(frames[:, :3], Rotation.identity(len(frames)))], []
    for word, *rest in map(str.split, hierarchy.splitlines()):
        if word == "OFFSET":
            stack.append((stack[-1][0] + stack[-1][1].apply(np.array(rest, float)), stack[-1][1]))
        elif word == "CHANNELS":
            joints.append(stack[-1][0])
            angles = frames[:, 3 * len(joints) :][:, :3]
            own = Rotation.from_euler("".join(name[0] for name in rest[-3:]), angles, degrees=True)
            stack[-1] = stack[-1][0], stack[-1][1] * own
        elif word == "}":
            stack.pop()
    return np.stack(joints, axis=1)


def true_skeleton():
    """The puppet's own joints in its T-pose, as if they had been found with certainty."""
    body = Body("y", np.tile(np.eye(3), (20, 1, 1)), np.full(20, 0.99))
    joints, radii = puppets.JOINTS[puppets.KINECT], puppets.RADII[puppets.KINECT]
    return Skeleton(joints, radii, tree.EDGES, kind="human", names=list(tree.NAMES), body=body)
