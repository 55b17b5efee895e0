"""Generated solids, which need no download and come with their true medial balls."""

from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.synthetic.families import FAMILIES
from skelight.synthetic.solid_scans import generate_scan

from .base import CloudDataModule
from .items import Item, Loaded

_SPLITS = ("train", "val", "test")
# Unions are most of what real objects look like.
_TRAINING_MIX = [
    *FAMILIES,
    *["assembly"] * 9,
    *["bulk"] * 4,
    "branches",
    "branches",
    "block",
    "foliage",
    "foliage",
]


class GeneratedSolids(CloudDataModule):
    """Tubes, rods, plates, slabs, blocks, shells, branches, foliage, and bulky and slender unions.

    Args:
        train: the number of training shapes, which have noise, holes and outliers.
        val: the number of validation shapes. These and the test shapes are clean, and hold all
            families in equal shares.
        test: the number of test shapes.
        families: a subset to use.
    """

    def __init__(
        self,
        train: int = 1000,
        val: int = 80,
        test: int = 300,
        families: list[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sizes = dict(zip(_SPLITS, (train, val, test), strict=True))
        self.families = families or list(FAMILIES)
        if unknown := set(self.families) - FAMILIES.keys():
            raise SkelightError(f"unknown families {sorted(unknown)}; choose from {list(FAMILIES)}")

    def find(self) -> dict[str, list[Item]]:
        found = {}
        for stream, (split, size) in enumerate(self.sizes.items()):
            mix = (
                [f for f in _TRAINING_MIX if f in self.families]
                if split == "train"
                else self.families
            )
            found[split] = [
                Item(f"{split}-{n:05}", mix[n % len(mix)], key=(self.split_seed, stream, n))
                for n in range(size)
            ]
        return found

    def load(self, item: Item) -> Loaded:
        rng = np.random.default_rng([int(number) for number in item.key])
        for_scoring = not item.id.startswith("train")
        scan = generate_scan(rng, item.category, self.preprocessing.points or 2000, for_scoring)
        truth = {"balls": scan.balls, "on_surface": scan.on_surface}
        return Loaded(Cloud(scan.points, attributes=truth), axis=scan.axis)
