"""One square block of a large scene, solved with a margin around it, and its result on disk."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from skelight.forest.plot import find_stems, model_trees, outline, outline_area
from skelight.forest.settings import ForestSettings
from skelight.forest.tile_store import TileStore
from skelight.forest.tree import TreeModel
from skelight.forest.trunks import Trunk
from skelight.runtime.atomic import atomic_write

_OVERLAP = 0.02  # of the canopy's height: a stem this near a border is modelled on both sides


@dataclass(frozen=True)
class BlockSolver:
    """Block (i, j) is the `side` by `side` cells from `side * (i, j)` on.

    Attributes:
        margin: the cells around a block that are read with it, to hold its trees' crowns.
        canopy: of the whole scene, so that all blocks are solved at one scale.
        step: of the scene's terrain, whose first sample is at the store's origin.
    """

    store: TileStore
    side: int
    margin: int
    canopy: float
    step: float
    settings: ForestSettings

    def file(self, block: tuple[int, int]) -> Path:
        return self.store.folder / "block_{}_{}.npz".format(*block)

    def __call__(self, block: tuple[int, int]) -> None:
        """Write the trees that stand in the block, and its ground. `read_block` reads them."""
        first = self.side * np.array(block)
        points = self.store.points(first - self.margin, first + self.side + self.margin)
        origin, width = np.array(self.store.origin[:2]), self.store.cell * self.side
        middle = origin + self.store.cell * first + width / 2

        def is_wanted(trunk: Trunk) -> bool:
            return abs(trunk.centres[0, :2] - middle).max() < width / 2 + _OVERLAP * self.canopy

        stems = find_stems(points, self.settings, self.canopy)
        has_trees = any(map(is_wanted, stems.trunks))
        trees = model_trees(points, stems, self.settings, is_wanted)[0] if has_trees else []
        thinned = stems.index.points
        is_ground = stems.is_ground.copy()
        is_ground[is_ground] = (abs(thinned[is_ground, :2] - middle) <= width / 2).all(axis=1)
        low, high = (np.ceil((middle + way * width / 2 - origin) / self.step) for way in (-1, 1))
        samples = low + np.indices(tuple((high - low).astype(int))).reshape(2, -1).T
        arrays: dict[str, Any] = {
            "samples": samples.astype(int),
            "levels": stems.terrain.levels_at(origin + self.step * samples),
            "area": outline_area(outline(thinned[is_ground])),
            "ground": is_ground[stems.stand_ins].sum(),
            "trees": len(trees),
        }
        for number, tree in enumerate(trees):
            arrays |= {f"{number}.{name}": values for name, values in vars(tree).items()}
        with atomic_write(self.file(block)) as draft:
            np.savez(draft, **arrays)


@dataclass
class Block:
    """A block's trees, its terrain's `levels` (S,) at `samples` (S, 2), and its scanned ground."""

    trees: list[TreeModel]
    samples: np.ndarray
    levels: np.ndarray
    area: float
    ground: int


def read_block(file: Path) -> Block:
    with np.load(file) as arrays:
        trees = [
            TreeModel(*(arrays[f"{number}.{field.name}"][()] for field in fields(TreeModel)))
            for number in range(arrays["trees"])
        ]
        area, ground = float(arrays["area"]), int(arrays["ground"])
        return Block(trees, arrays["samples"], arrays["levels"], area, ground)
