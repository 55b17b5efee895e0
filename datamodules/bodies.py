"""What the data sets of human bodies share. All are in metres, with Y up."""

from dataclasses import replace
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from skelight.batch import Shape
from skelight.bodies.rotations import from_vectors
from skelight.errors import SkelightError

from .base import CloudDataModule
from .epochs import TrainingShapes

_SHIFT, _STRETCH, _NOISE = 0.05, 0.1, 0.005


class BodyDataModule(CloudDataModule):
    """Here `augment` means the paper's four: a shift, a stretch, a turn about Y, and noise.

    Args:
        points: the most points per shape.
        copies: how often an epoch holds each training shape: 1, 5 or 10 in the paper.
        batch_size: shapes per step and device.
    """

    prepared_by = ("geometry", "io", "bodies")

    def __init__(
        self, points: int = 2048, copies: int = 1, batch_size: int = 32, **kwargs: Any
    ) -> None:
        super().__init__(points=points, batch_size=batch_size, **kwargs)
        if copies < 1:
            raise SkelightError(f"copies must be 1 or more, not {copies}")
        self.copies = copies

    def training_set(self) -> Dataset:
        return TrainingShapes(
            self.shapes("train") * self.copies, self.seed, augmented if self.augment else None
        )


def augmented(shape: Shape, rng: np.random.Generator) -> Shape:
    """Section 3.4.6. Nothing is mirrored, so left stays left."""
    turn = from_vectors(np.array([0, rng.uniform(-np.pi, np.pi), 0]))
    matrix, shift = (
        turn * rng.uniform(1 - _STRETCH, 1 + _STRETCH, 3),
        rng.uniform(-_SHIFT, _SHIFT, 3),
    )
    points = shape.points @ matrix.T + shift + rng.uniform(-_NOISE, _NOISE, shape.points.shape)
    return replace(
        shape,
        points=points.astype(np.float32),
        joints=None
        if shape.joints is None
        else (shape.joints @ matrix.T + shift).astype(np.float32),
        rotations=None if shape.rotations is None else turn @ shape.rotations,
    )
