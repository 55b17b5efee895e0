"""A human skeleton as bones with a T-pose to rest in, and the motions that they can play."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from skelight.bodies import armature, cmu
from skelight.bodies import joints as tree
from skelight.core.skeleton_data import SkeletonData
from skelight.errors import SkelightError
from skelight.geometry.up import to_y_up
from skelight.geometry.vectors import unit
from skelight.rigging.layouts import layout_of

_FRAME_RATE = 30.0
_ONE_PERSON = 0.12  # how far most frames' bones may be from the usual total length


@dataclass
class Clip:
    """World `rotations` (T, B, 3, 3) from the T-pose, and the root's `path` (T, 3), with Y up."""

    name: str
    rotations: np.ndarray
    path: np.ndarray
    fps: float


class RigData:
    """The bones of one human skeleton, or of the frames of one person, in the input's units.

    Args:
        frames: a skeleton, or several in order. Their bones get their median lengths.
        bones: `mixamo` for its 22 bones of the body, or `kinect` for one at each joint.
        motion: a CMU clip in AMC, with its ASF beside it, for the bones to play.
        fps: of that clip, by default 120; or else of the frames, by default 30.

    Attributes:
        heads: (B, 3) where the bones start in the T-pose, which faces +Z and stands on Y = 0.
        turn: (3, 3) takes the input's points, as rows, to Y up.
        posed: (T, B, 3) where the bones start in each frame, after that turn.
        rotations: (T, B, 3, 3) their world rotations there.
        clips: the motion, if there is one, and then the frames, as `scan`.
    """

    def __init__(
        self,
        frames: SkeletonData | Sequence[SkeletonData],
        bones: str = "mixamo",
        motion: str | PathLike[str] | None = None,
        fps: float | None = None,
    ) -> None:
        check_frame_rate(fps)
        self.frames = [frames] if isinstance(frames, SkeletonData) else list(frames)
        bodies = [frame.body for frame in self.frames if frame.body is not None]
        if not bodies or len(bodies) < len(self.frames):
            raise SkelightError("only a human skeleton has a rig")
        sizes = np.array([tree.bone_lengths(frame.nodes).sum() for frame in self.frames])
        if np.quantile(np.abs(np.log(sizes / np.median(sizes))), 0.75) > _ONE_PERSON:
            raise SkelightError("the frames differ too much in size to be of one person")
        self.layout, ups = layout_of(bones), [body.up for body in bodies]
        self.turn, parents = to_y_up(max(ups, key=ups.count)), self.layout.parents
        placed = [
            self.layout.place(frame.nodes @ self.turn, self.turn.T @ body.rotations)
            for frame, body in zip(self.frames, bodies, strict=True)
        ]
        self.posed, self.rotations = (np.array(values) for values in zip(*placed, strict=True))
        rests = armature.posed_heads(self.posed, self.rotations.mT, parents)
        offsets = rests - rests[:, parents.clip(0)]
        usual, lengths = (
            np.median(offsets, axis=0),
            np.median(np.linalg.norm(offsets, axis=2), axis=0),
        )
        self.heads = unit(usual) * lengths[:, None]
        for bone in range(1, len(parents)):
            self.heads[bone] += self.heads[parents[bone]]
        radii = np.median([frame.radii for frame in self.frames], axis=0)
        self.heads[:, 1] += 0.5 * radii[tree.FEET].mean() - self.heads[:, 1].min()
        self.clips = [Clip("scan", self.rotations, self.posed[:, 0], fps or _FRAME_RATE)]
        if motion is not None:
            self.clips.insert(0, self._played(Path(motion), fps or cmu.FRAME_RATE))

    def _played(self, motion: Path, fps: float) -> Clip:
        captured = cmu.read_motion(motion)
        rotations, joints = captured.poses[:, self.layout.moved_by], self.layout.joints.tolist()
        hip, ankle = (self.heads[joints.index(pair[0])] for pair in (tree.HIPS, tree.ANKLES))
        path = (captured.path - captured.path[0] * [1, 0, 1]) * np.linalg.norm(hip - ankle)
        posed = armature.posed_heads(self.heads, rotations, self.layout.parents)
        lowest = posed[..., 1].min(axis=1) - self.heads[0, 1] + path[:, 1]
        path[:, 1] += self.heads[:, 1].min() - np.quantile(
            lowest, 0.3
        )  # other legs, the same floor
        return Clip(motion.stem, rotations, path, fps)


def check_frame_rate(fps: float | None) -> None:
    if fps is not None and not 0 < fps < np.inf:
        raise SkelightError(f"fps must be above 0, not {fps}")
