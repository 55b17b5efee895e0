"""The part of a training step that needs no weights, which the loader does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skelight.batch import Batch
from skelight.classifier.augmentation import Augmentation, augmented
from skelight.classifier.orientation import heading_alignment, manhattan_alignment
from skelight.classifier.scanning import filled
from skelight.geometry.up import to_y_up


@dataclass
class ViewMaker:
    """Gives the point branch's inputs for a batch, and their true answers and flaws.

    Attributes:
        classes: their names, in the order of the labels.
        up: the shapes' up axis, or None if they lie any way up.
        count: the points per shape; None for those of the batch's smallest.
        augmentation: how the shapes are varied, once they are upright and along the axes.
        prepare: from points to the branch's inputs.
        rotations: those that align the shapes so far, by their first points. Aligning is slow.
    """

    classes: list[str]
    up: str | None
    count: int | None
    augmentation: Augmentation
    prepare: Callable[[Tensor], Any]
    rotations: dict[tuple[str, bytes], np.ndarray] = field(default_factory=dict)

    def __call__(self, batch: Batch, rng: np.random.Generator) -> tuple[Any, Tensor, Tensor]:
        count, clouds = self.count or batch.points.shape[1], []
        for shape in batch.shapes:
            if (key := (shape.id, shape.points[:2].tobytes())) not in self.rotations:
                self.rotations[key] = self._rotation(shape.points).astype(np.float32)
            cloud = torch.from_numpy(shape.points[:count] @ self.rotations[key])
            clouds.append(cloud if len(cloud) == count else filled(cloud[None], count)[0])
        points, is_upright = torch.stack(clouds), self.up is not None
        labels = torch.tensor([self.classes.index(shape.category) for shape in batch.shapes])
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**62)))
            views = augmented(points, labels, len(self.classes), self.augmentation, rng, is_upright)
        return self.prepare(views.points), views.answers, views.flaws

    def _rotation(self, points: np.ndarray) -> np.ndarray:
        if self.up is None:
            return manhattan_alignment(points)
        return to_y_up(self.up) @ heading_alignment(points @ to_y_up(self.up))
