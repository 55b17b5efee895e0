"""Training samples whose randomness is a function of (seed, epoch, index)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from torch.utils.data import Dataset, DistributedSampler

from skelight.batch import PLACED_FIELDS, Shape


class EpochSampler(DistributedSampler):
    """This rank's share of a shuffle, as (epoch, index), which reaches workers with the index."""

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return ((self.epoch, index) for index in super().__iter__())


class TrainingShapes(Dataset):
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


def turned(shape: Shape, rng: np.random.Generator) -> Shape:
    """The shape under one of a cube's 48 symmetries, which keep it normalised."""
    order, signs = rng.permutation(3), rng.choice([-1, 1], 3)
    moved = {}
    for name in (*PLACED_FIELDS, "directions"):
        if (rows := getattr(shape, name)) is not None:
            moved[name] = rows.copy()
            moved[name][:, :3] = rows[:, order] * signs
    return replace(shape, **moved)
