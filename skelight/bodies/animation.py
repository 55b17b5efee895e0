"""An animation of any rig, as its file gives it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from skelight.errors import SkelightError


@dataclass
class Animation:
    """T frames of N nodes, as world transforms.

    Attributes:
        bones: each node's name.
        parents: (N,) each node's parent, or -1.
        rest: (N, 4, 4) the rig's own rest pose.
        frames: (T, N, 4, 4), at `fps` frames a second.
    """

    name: str
    bones: list[str]
    parents: np.ndarray
    rest: np.ndarray
    frames: np.ndarray
    fps: float

    def __post_init__(self) -> None:
        if not len(self.frames):
            raise SkelightError("it holds no frames")
        if not (np.isfinite(self.frames).all() and 0 < self.fps < np.inf):
            raise SkelightError("it holds a number that is not finite, or no frame rate")

    @classmethod
    def from_local(
        cls,
        name: str,
        bones: list[str],
        parents: np.ndarray,
        rest: np.ndarray,
        frames: np.ndarray,
        fps: float,
    ) -> Animation:
        """From transforms relative to each node's parent. The nodes may be in any order."""
        world = np.concatenate([rest[None], frames])
        for node in sorted(range(len(bones)), key=lambda node: len(lineage(parents, node))):
            if parents[node] >= 0:
                world[:, node] = world[:, parents[node]] @ world[:, node]
        return cls(name, bones, parents, world[0], world[1:], fps)


def lineage(parents: np.ndarray, node: int) -> list[int]:
    """The nodes from the root down to `node`."""
    return [] if node < 0 else [*lineage(parents, int(parents[node])), node]


def affine(
    translations: np.ndarray, rotations: Rotation, scales: np.ndarray | None = None
) -> np.ndarray:
    """(..., 4, 4) that scale, rotate and then translate. The vectors are (..., 3)."""
    matrices = np.tile(np.eye(4), (*translations.shape[:-1], 1, 1))
    matrices[..., :3, :3] = rotations.as_matrix() * (1 if scales is None else scales[..., None, :])
    matrices[..., :3, 3] = translations
    return matrices
