"""Training samples whose randomness is a function of (seed, epoch, index)."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation
from torch.utils.data import Dataset, DistributedSampler

from skelight.batch import POSITION_FIELDS, Batch, BatchPreparer, Shape
from skelight.core.cloud import Cloud

from .items import Loaded

RotationKind = Literal["heading", "any"]


class EpochSampler(DistributedSampler):
    """This rank's share of a shuffle, as (epoch, index), which reaches workers with the index."""

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return ((self.epoch, index) for index in super().__iter__())


class TrainingShapes(Dataset):
    """Prepared shapes by (epoch, index), each with an augmentation of its own."""

    def __init__(
        self,
        shapes: Sequence[Shape],
        seed: int,
        augment: Callable[[Shape, np.random.Generator], Shape] | None,
    ) -> None:
        self.shapes, self.seed, self.augment = shapes, seed, augment

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, key: tuple[int, int]) -> Shape:
        epoch, index = key
        if self.augment is None:
            return self.shapes[index]
        return self.augment(self.shapes[index], np.random.default_rng([self.seed, epoch, index]))


class TrainingBatches(Dataset):
    """Collates a loader's list of (epoch, index) keys, and runs the module's preparer on it."""

    def __init__(self, shapes: Any, seed: int, prepare: BatchPreparer | None) -> None:
        self.shapes, self.seed, self.prepare = shapes, seed, prepare

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitems__(self, keys: list[tuple[int, int]]) -> Batch:
        batch = Batch.of([self.shapes[key] for key in keys])
        if self.prepare is not None:
            # A child stream, since a lone shape's augmentation has these same seeds.
            (rng,) = np.random.default_rng([self.seed, *np.ravel(keys)]).spawn(1)
            batch.prepared = self.prepare(batch, rng)
        return batch


def already_collated(batch: Any) -> Any:
    """The `collate_fn` for `TrainingBatches`."""
    return batch


def random_cube_symmetry(shape: Shape, rng: np.random.Generator) -> Shape:
    """The shape under one of a cube's 48 symmetries, which keep it normalised."""
    order, signs = rng.permutation(3), rng.choice([-1, 1], 3)
    return replace(shape, **_transformed(vars(shape), np.eye(3)[:, order] * signs))


def rotated_for_scoring(loaded: Loaded, turn: RotationKind, name: str) -> Loaded:
    """Rotate a shape and its truth before it is prepared, the same way on every run."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    about_y = Rotation.from_euler("y", rng.uniform(0, 2 * np.pi))
    matrix = (Rotation.from_quat(rng.normal(size=4)) if turn == "any" else about_y).as_matrix()
    cloud, truth = loaded.cloud, _transformed(vars(loaded), matrix.T)
    attributes = cloud.attributes | _transformed(cloud.attributes, matrix.T)
    if loaded.rotations is not None:
        truth["rotations"] = matrix @ loaded.rotations
    return replace(
        loaded, cloud=Cloud(cloud.points @ matrix.T, cloud.faces, attributes=attributes), **truth
    )


def _transformed(fields: dict[str, Any], matrix: np.ndarray) -> dict[str, Any]:
    """The fields that hold positions or directions, times the (3, 3) matrix."""
    moved = {}
    for name in (*POSITION_FIELDS, "directions"):
        if (rows := fields.get(name)) is not None:
            moved[name] = rows.copy()
            moved[name][:, :3] = rows[:, :3] @ matrix
    return moved
