"""What the data sets of human bodies share. All are in metres, with Y up."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from skelight.batch import Shape
from skelight.bodies.joints import as_kinect, body_axes, completed
from skelight.bodies.rotations import from_vectors
from skelight.errors import SkelightError

from .base import CloudDataModule
from .epochs import TrainingShapes

_SHIFT, _STRETCH, _NOISE = 0.05, 0.1, 0.005
_SLIGHT_ROTATION = np.radians(20)


class BodyDataModule(CloudDataModule):
    """Human bodies, whose `augment` is the paper's: shift, stretch, rotation about Y and noise.

    Args:
        points: the most points per shape.
        copies: how often an epoch holds each training shape: 1, 5 or 10 in the paper.
        face_forward: rotate each body with known joints to face +Z, as the paper does. Training
            then rotates it by at most 20 degrees, and not to any heading.
        batch_size: shapes per step and device.
    """

    def __init__(
        self,
        points: int = 2048,
        copies: int = 1,
        face_forward: bool = False,
        batch_size: int = 32,
        **kwargs: Any,
    ) -> None:
        super().__init__(points=points, batch_size=batch_size, **kwargs)
        if copies < 1:
            raise SkelightError(f"copies must be 1 or more, not {copies}")
        self.copies, self.face_forward = copies, face_forward

    def shapes(self, split: str) -> list[Shape]:
        """`predict` keeps every heading, since its results go back into the input's frame."""
        shapes = super().shapes(split)
        return (
            list(map(facing_forward, shapes))
            if self.face_forward and split != "predict"
            else shapes
        )

    def training_set(self) -> Dataset:
        return TrainingShapes(self.shapes("train") * self.copies, self.seed, self.augmentation)

    @property
    def augmentation(self) -> Callable[[Shape, np.random.Generator], Shape] | None:
        max_angle = _SLIGHT_ROTATION if self.face_forward else np.pi
        return partial(augmented, max_angle=max_angle) if self.augment else None


def facing_forward(shape: Shape) -> Shape:
    """The shape rotated about Y so that its left is +X, if its joints are known."""
    if shape.joints is None:
        return shape
    left = body_axes(completed(as_kinect(shape.joints)))[:, 0]
    return _transformed(shape, np.arctan2(left[2], left[0]) if np.isfinite(left).all() else 0.0)


def augmented(shape: Shape, rng: np.random.Generator, max_angle: float) -> Shape:
    """A random stretch, rotation about Y, shift and noise (section 3.4.6), with no mirroring."""
    stretch, shift = rng.uniform(1 - _STRETCH, 1 + _STRETCH, 3), rng.uniform(-_SHIFT, _SHIFT, 3)
    shape = _transformed(shape, rng.uniform(-max_angle, max_angle), stretch, shift)
    shape.points += rng.uniform(-_NOISE, _NOISE, shape.points.shape)
    return shape


def _transformed(shape: Shape, heading: float, stretch: Any = 1, shift: Any = 0) -> Shape:
    rotation = from_vectors(np.array([0, heading, 0]))
    placed = {
        name: (rows * stretch @ rotation.T + shift).astype(np.float32)
        for name in ("points", "joints")
        if (rows := getattr(shape, name)) is not None
    }
    return replace(
        shape, **placed, rotations=None if shape.rotations is None else rotation @ shape.rotations
    )
