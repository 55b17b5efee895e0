"""People's skins as the review app shows them: bound to their joints, and posed by their clips."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.rotations import as_rotation, frame_along, from_vectors
from skelight.core.cloud import Cloud
from skelight.core.skeleton_data import SkeletonData
from skelight.errors import SkelightError
from skelight.rigging.retargeting import Clip
from skelight.rigging.rig import SCAN, PersonRig, RigData
from skelight.rigging.skinning import skin_of
from skelight.viz.colours import leaf_colours
from skelight.viz.layers import SceneLayer
from skelight.viz.sample import some_rows

_MOST_VERTICES = 80_000  # a larger scan is skinned as a sample of its points
_UNPOSING, _UNPOSING_FRAMES, _UNPOSING_FPS = "to the T-pose and back", 120, 30.0
_UP = np.array([0.0, 1.0, 0.0])
#: The layer, and the colouring that shows its weights.
SKIN, WEIGHTS = "Skin", "skin weights"


@dataclass
class _Person:
    """A skin's `vertices` (V, 3) in the T-pose, their `weights` (V, B), and the rig's clips."""

    rig: PersonRig
    vertices: np.ndarray
    weights: np.ndarray
    facing: np.ndarray
    clips: dict[str, Clip]

    def posed(self, name: str, seconds: float) -> np.ndarray:
        """(V, 3) in the rig's frame. A clip loops, and is played on the spot."""
        rig, clip = self.rig, self.clips[name]
        frame = int(seconds * clip.fps) % len(clip.path)
        rotations = self.facing @ clip.rotations[frame]
        heads = armature.posed_heads(rig.heads, rotations, rig.layout.parents)
        heads += rig.standpoint + _UP * clip.path[frame] - heads[0]
        matrices = armature.transforms(rig.heads, rotations, heads)
        return armature.skin(self.vertices, self.weights, matrices)


class Skins:
    """The skins of all people in a scan, by the code that writes their GLB file.

    Args:
        rigging: the arguments of `Skeleton.rig`.

    Attributes:
        layer: the skins in the scanned pose, coloured by their bones' weights.
    """

    def __init__(self, skeleton: SkeletonData, cloud: Cloud, rigging: dict[str, Any]) -> None:
        if (body := skeleton.body) is None or body.labels is None:
            raise SkelightError("its points have no labels, so it cannot be skinned")
        rig, rows = RigData(skeleton, **rigging), some_rows(len(cloud.points), _MOST_VERTICES)
        points, labels = cloud.points[rows], body.labels[rows]
        faces = cloud.faces if len(rows) == len(cloud.points) else None
        owners = np.zeros(len(rows)) if body.point_people is None else body.point_people[rows]
        self._people, self._to_scan = list[_Person](), np.linalg.inv(rig.to_rig)
        scanned, colours, triangles = list[np.ndarray](), [], []
        for number, person in enumerate(rig.people):
            skin = skin_of(person, points @ rig.to_rig, faces, labels, owners == number)
            weights = np.zeros((len(skin.vertices), len(person.heads)), np.float32)
            np.add.at(weights, (np.arange(len(weights))[:, None], skin.bones), skin.weights)
            facing = frame_along(_UP, tree.body_axes(person.joints[0])[:, 0])
            clips = {clip.name: clip for clip in person.clips if clip.name != SCAN}
            clips[_UNPOSING] = _unposing(person, facing)
            self._people.append(_Person(person, skin.vertices, weights, facing, clips))
            if skin.faces is not None:
                triangles.append(skin.faces + sum(len(earlier) for earlier in scanned))
            scanned.append(points[skin.sources])
            colours.append(weights @ leaf_colours(np.arange(len(person.heads))))
        ways = {"side": np.full(3, 190, np.uint8), WEIGHTS: np.vstack(colours).astype(np.uint8)}
        self.layer = SceneLayer(
            SKIN, "points", np.vstack(scanned), ways, opacity=0.35, is_surface=True
        )
        if triangles:
            self.layer.shape, self.layer.faces = "triangles", np.vstack(triangles)

    @property
    def clips(self) -> list[str]:
        return list(self._people[0].clips)

    def posed(self, clip: str, seconds: float) -> np.ndarray:
        """(V, 3) the layer's positions in the scan's frame, at some time of a clip."""
        if clip not in self.clips or not 0 <= seconds < 1e9:
            raise SkelightError(f"there is no clip {clip} with a frame at {seconds} s")
        return np.vstack([person.posed(clip, seconds) for person in self._people]) @ self._to_scan


def _unposing(rig: PersonRig, facing: np.ndarray) -> Clip:
    """From the scanned pose to the T-pose and back, which shows a misplaced joint at once."""
    parents, phases = rig.layout.parents, np.linspace(0, 2 * np.pi, _UNPOSING_FRAMES)
    shares = (0.5 + 0.6 * np.cos(phases)).clip(0, 1)[:, None]
    turns = as_rotation(armature.to_local(facing.T @ rig.rotations[0], parents)).as_rotvec()
    rotations = armature.to_world(from_vectors(shares[..., None] * turns), parents)
    path = shares * (rig.posed[0, 0] - rig.standpoint) + (1 - shares) * rig.heads[0]
    return Clip(_UNPOSING, rotations, path, _UNPOSING_FPS)
