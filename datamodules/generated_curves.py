"""Generated models of tubes and leaves, which come with their true curve skeletons."""

from typing import Any

import numpy as np
from torch.utils.data import Dataset

from skelight.batch import Shape
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.geometry.frame import Frame
from skelight.synthetic.curve_scans import CONDITIONS, scoring_scan, training_scan
from skelight.synthetic.tube_families import HELD_OUT, TRAINED

from .base import CloudDataModule
from .items import Item, Loaded

# How many shapes of each family a round of training shapes has, where it is not one.
_REPEATS = {
    "herb": 4,
    "tree": 4,
    "vessels": 4,
    "grass": 6,
    "legume": 3,
    "dicot": 3,
    "pipes": 3,
    "body": 2,
    "leafy_herb": 2,
}
_VALIDATED = ("herb", "tree", "vessels", "pipes", "body")


def training_mix(repeats: dict[str, int] | None = None) -> list[str]:
    """The families of one round of training shapes."""
    counts = _REPEATS | (repeats or {})
    return [family for family in TRAINED for _ in range(counts.get(family, 1))]


class GeneratedCurves(CloudDataModule):
    """Plants, trees, vessels, pipes and bodies to train on, and five other families to test on.

    Validation and test shapes are clean, noisy, one-sided and cut by gaps in equal shares.

    Args:
        train: training shapes per epoch. Each is drawn anew, so none is seen twice.
        val: validation shapes, of training families.
        test: test shapes, of the families that training never sees.
        families: the families to train on; by default all but the test's.
        repeats: how often a family comes in each round of training shapes, where not as usual.
        points: per validation and test shape. Training shapes have up to about twice as many.
    """

    def __init__(
        self,
        train: int = 4000,
        val: int = 60,
        test: int = 200,
        families: list[str] | None = None,
        points: int = 20_000,
        repeats: dict[str, int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(points=None, **kwargs)
        self.sizes, self.points = {"train": train, "val": val, "test": test}, points
        self.families = [f for f in training_mix(repeats) if families is None or f in families]
        if unknown := {*(families or ()), *(repeats or ())} - TRAINED.keys():
            raise SkelightError(f"unknown families {sorted(unknown)}; choose from {list(TRAINED)}")

    def find(self) -> dict[str, list[Item]]:
        found: dict[str, list[Item]] = {"val": [], "test": []}
        for stream, (split, mix) in enumerate((("val", _VALIDATED), ("test", tuple(HELD_OUT)))):
            for n in range(self.sizes[split]):
                family, condition = mix[n % len(mix)], CONDITIONS[n % len(CONDITIONS)]
                key = family, self.points, self.split_seed, stream, n
                found[split].append(Item(f"{split}-{n:04}-{family}", condition, key=key))
        return found

    def load(self, item: Item) -> Loaded:
        family, count, *seeds = item.key
        rng = np.random.default_rng([int(seed) for seed in seeds])
        scan = scoring_scan(rng, str(family), item.category, int(count))
        truth = {name: getattr(scan.samples, name) for name in ("balls", "directions", "labels")}
        cloud = Cloud(scan.samples.points, attributes=truth)
        return Loaded(cloud, axis=scan.truth.balls, axis_edges=scan.truth.edges)

    def training_set(self) -> Dataset:
        count = min(self.sizes["train"], self.limit or self.sizes["train"])
        return FreshShapes(count, self.families, 3 * self.points // 2, self.seed)


class FreshShapes(Dataset):
    """Generated training shapes by (epoch, index), of the `families` in turn."""

    def __init__(self, count: int, families: list[str], points: int, seed: int) -> None:
        self.count, self.families, self.points, self.seed = count, families, points, seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, key: tuple[int, int]) -> Shape:
        family = self.families[key[1] % len(self.families)]
        # The leading 2 keeps these streams apart from those of validation and testing.
        scan = training_scan(np.random.default_rng([self.seed, 2, *key]), family, self.points)
        samples, frame = scan.samples, Frame.around(scan.samples.points)
        placed = {"points": samples.points, "balls": samples.balls, "axis": scan.truth.balls}
        return Shape(
            f"train-{key[0]}-{key[1]}",
            family,
            frame=frame,
            labels=samples.labels,
            directions=samples.directions,
            axis_edges=scan.truth.edges,
            **{name: frame.normalise(rows).astype(np.float32) for name, rows in placed.items()},
        )
