"""The way between an input's own frame and the normalised one."""

from dataclasses import dataclass, replace

import numpy as np

from skelight.core.skeleton_data import SkeletonData


@dataclass(frozen=True, eq=False)
class Frame:
    """input = centre + scale * normalised."""

    centre: np.ndarray
    scale: float

    @classmethod
    def around(cls, points: np.ndarray) -> Frame:
        """The frame in which the bounding box is centred and its longest side spans [-1, 1]."""
        low, high = points.min(axis=0), points.max(axis=0)
        return cls((low + high) / 2, float((high - low).max() / 2))

    def normalise(self, rows: np.ndarray) -> np.ndarray:
        """Normalise (N, 3) points or (N, 4) balls."""
        return (rows - np.append(self.centre, 0.0)[: rows.shape[1]]) / self.scale

    def restore[S: SkeletonData](self, skeleton: S) -> S:
        """Take a normalised skeleton back to the input's frame and units."""
        return replace(
            skeleton,
            nodes=self.centre + self.scale * skeleton.nodes,
            radii=self.scale * skeleton.radii,
            survey=skeleton.survey and skeleton.survey.placed(self.centre, self.scale),
            stand=skeleton.stand
            and skeleton.stand.placed(self.centre, self.scale, skeleton.up or "z"),
        )
