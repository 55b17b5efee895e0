"""What a data set says of its shapes before and after loading them, and how they are split."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError


class EmptyShapeError(SkelightError):
    """Raised by `load` for a shape that its publishers left empty. It is skipped and named."""


@dataclass(frozen=True)
class Item:
    """A shape that is not loaded yet.

    Attributes:
        files: all that `load` will read. The cache watches them.
        key: anything else that `load` needs, such as a frame's number. The cache watches it too.
    """

    id: str
    category: str
    files: tuple[Path, ...] = ()
    key: tuple[int | str, ...] = ()


@dataclass
class Loaded:
    """A shape in its own frame. The cloud's attributes may hold `Shape`'s per-point fields."""

    cloud: Cloud
    axis: np.ndarray | None = None
    joints: np.ndarray | None = None
    axis_edges: np.ndarray | None = None
    forks: np.ndarray | None = None
    fork_angles: np.ndarray | None = None
    rotations: np.ndarray | None = None
    leaf_area: np.ndarray | None = None
    trees: np.ndarray | None = None


def shuffled(names: Sequence[str], seed: int) -> list[str]:
    """An order that depends only on the seed and each name, so more files barely change it."""
    return sorted(set(names), key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())


def hold_out(
    items: Sequence[Item], share: float, seed: int, group: Callable[[Item], str] = lambda i: i.id
) -> tuple[list[Item], list[Item]]:
    """The items that stay, and those held out. A group stays whole, and no side is left empty."""
    groups = shuffled([group(item) for item in items], seed)
    count = min(max(round(share * len(groups)), share > 0), len(groups) - 1)
    held = set(groups[:count])
    return [i for i in items if group(i) not in held], [i for i in items if group(i) in held]


def split_three_ways(
    items: Sequence[Item],
    val_share: float,
    test_share: float,
    seed: int,
    group: Callable[[Item], str] = lambda item: item.id,
) -> dict[str, list[Item]]:
    """A random split into `train`, `val` and `test`, which keeps each group whole."""
    if not (0 <= test_share < 1 and 0 <= val_share <= 1 - test_share):
        raise SkelightError(f"{val_share} and {test_share} cannot be the shares of val and test")
    rest, test = hold_out(items, test_share, seed, group)
    train, val = hold_out(rest, val_share / (1 - test_share), seed, group)
    return {"train": train, "val": val, "test": test}
