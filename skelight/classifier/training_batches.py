"""What the loader does to a training batch, before the device varies it."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from skelight.batch import Batch
from skelight.classifier.orientation import heading_alignment, manhattan_alignment
from skelight.classifier.scanning import filled
from skelight.geometry.up import to_y_up


@dataclass
class BatchAligner:
    """Gives a batch's points (B, count, 3), upright and along the axes, and its labels (B,).

    Attributes:
        classes: their names, in the order of the labels.
        up: the shapes' up axis, or None if they lie any way up.
        count: the points per shape; None for those of the batch's smallest.
        rotations: those found so far, by a shape's first points. Aligning is slow.
    """

    classes: list[str]
    up: str | None
    count: int | None
    rotations: dict[tuple[str, bytes], np.ndarray] = field(default_factory=dict)

    def __call__(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        count, clouds = self.count or batch.points.shape[1], []
        for shape in batch.shapes:
            if (key := (shape.id, shape.points[:2].tobytes())) not in self.rotations:
                self.rotations[key] = self._rotation(shape.points).astype(np.float32)
            cloud = torch.from_numpy(shape.points[:count] @ self.rotations[key])
            clouds.append(cloud if len(cloud) == count else filled(cloud[None], count)[0])
        labels = [self.classes.index(shape.category) for shape in batch.shapes]
        return torch.stack(clouds), torch.tensor(labels)

    def _rotation(self, points: np.ndarray) -> np.ndarray:
        if self.up is None:
            return manhattan_alignment(points)
        return to_y_up(self.up) @ heading_alignment(points @ to_y_up(self.up))
