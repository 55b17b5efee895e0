"""Human skeletons as bones with a T-pose to rest in, and the clips that they play."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.clip_files import read_animations
from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import metres_per
from skelight.errors import SkelightError, error_context
from skelight.geometry.up import to_y_up
from skelight.geometry.vectors import unit
from skelight.rigging.layouts import Layout, layout_of
from skelight.rigging.retargeting import Clip, Motion, retarget, to_motion
from skelight.rigging.sequence import solve_sequence

#: The name of the clip that holds the scanned pose, or the scanned frames.
SCAN = "scan"
_FRAME_RATE = 30.0

type ClipFiles = str | PathLike[str] | Sequence[str | PathLike[str]]


class PersonRig:
    """The bones of one person, with Y up.

    Args:
        joints: (T, 20, 3) in each frame, with their `rotations` (T, 20, 3, 3) and `radii` (20,).

    Attributes:
        heads: (B, 3) where the bones start in the T-pose, which faces +Z and stands on Y = 0.
        posed: (T, B, 3) where they start in each frame.
        rotations: (T, B, 3, 3) their world rotations there.
        clips: the motions, and last the frames themselves, as `scan`.
    """

    def __init__(
        self,
        layout: Layout,
        joints: np.ndarray,
        rotations: np.ndarray,
        radii: np.ndarray,
        motions: Sequence[Motion],
        fps: float,
    ) -> None:
        self.layout, self.joints, self.radii, parents = layout, joints, radii, layout.parents
        placed = [layout.place(*frame) for frame in zip(joints, rotations, strict=True)]
        self.posed, self.rotations = (np.array(values) for values in zip(*placed, strict=True))
        rests = armature.posed_heads(self.posed, self.rotations.mT, parents)
        offsets = rests - rests[:, parents.clip(0)]
        lengths = np.median(np.linalg.norm(offsets, axis=2), axis=0)
        self.heads = unit(np.median(offsets, axis=0)) * lengths[:, None]
        for bone in range(1, len(parents)):
            self.heads[bone] += self.heads[parents[bone]]
        self.heads[:, 1] += 0.5 * radii[tree.FEET].mean() - self.heads[:, 1].min()
        self.clips = [retarget(motion, self.heads, layout) for motion in motions]
        self.clips.append(Clip(SCAN, self.rotations, self.posed[:, 0], fps))

    @property
    def standpoint(self) -> np.ndarray:
        """(3,) the point of the floor under the hips, in the first frame."""
        first = self.posed[0]
        return np.array([first[0, 0], first[:, 1].min() - self.heads[:, 1].min(), first[0, 2]])


class RigData:
    """The bones of the people in one skeleton, or of one person in a sequence of frames.

    Lengths are in metres if the skeleton's unit is known, and else in the input's own.

    Args:
        frames: a skeleton, or several in order. Several are solved as one body: they are smoothed,
            and their bones get fixed lengths. None stands for a frame that showed no body.
        bones: `mixamo` for its 22 bones of the body, or `kinect` for one at each joint.
        motion: a clip for the bones to play, or a list of them: BVH, GLB, glTF, FBX, or CMU's AMC
            with its ASF beside it.
        fps: of the frames, by default 30. It also overrides the clips' own; an AMC's is 120.

    Attributes:
        frames: the skeletons, as they were solved.
        people: each person's bones and clips.
        to_rig: (3, 3) takes the input's points, as rows, to Y up and to the rig's unit.
    """

    def __init__(
        self,
        frames: SkeletonData | Sequence[SkeletonData | None],
        bones: str = "mixamo",
        motion: ClipFiles | None = None,
        fps: float | None = None,
    ) -> None:
        check_frame_rate(fps)
        given = [frames] if isinstance(frames, SkeletonData) else list(frames)
        self.frames = solve_sequence(given) if len(given) > 1 else [f for f in given if f]
        bodies = [frame.body for frame in self.frames if frame.body is not None]
        if not bodies:
            raise SkelightError("only a human skeleton has a rig")
        ups, scale = [body.up for body in bodies], metres_per(self.frames[0].unit) or 1.0
        to_upright = to_y_up(max(ups, key=ups.count))
        self.to_rig = scale * to_upright
        joints = np.array([frame.nodes for frame in self.frames]) @ self.to_rig
        rotations = to_upright.T @ np.array([body.rotations for body in bodies])
        radii, motions = scale * self.frames[0].radii, read_motions(motion, fps)
        self.people = [
            PersonRig(
                layout_of(bones),
                joints[:, own],
                rotations[:, own],
                radii[own],
                motions,
                fps or _FRAME_RATE,
            )
            for own in np.arange(len(radii)).reshape(-1, tree.JOINTS)
        ]


def read_motions(files: ClipFiles | None, fps: float | None = None) -> list[Motion]:
    """Every animation of these files on the armature's bones, each under a name of its own."""
    motions, names = [], {SCAN}
    for file in [files] if isinstance(files, str | PathLike) else files or ():
        for animation in read_animations(Path(file)):
            name, copy = animation.name, 1
            while name.casefold() in names:
                name, copy = f"{animation.name}-{copy + 1}", copy + 1
            names.add(name.casefold())
            with error_context(file):
                motions.append(to_motion(replace(animation, name=name, fps=fps or animation.fps)))
    return motions


def check_frame_rate(fps: float | None) -> None:
    if fps is not None and not 0 < fps < np.inf:
        raise SkelightError(f"fps must be above 0, not {fps}")
