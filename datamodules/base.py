"""The plumbing that all data sets share."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from skelight.batch import PLACED_FIELDS, POINT_FIELDS, WHOLE_FIELDS, Batch, Shape
from skelight.errors import SkelightError, error_context
from skelight.geometry.preparation import Preprocessing, prepare
from skelight.geometry.sampling import Sampler
from skelight.kernel.graph_features import Graph, graph_features
from skelight.runtime.caches import cache_folder, fingerprint_of_code

from . import cache
from .epochs import EpochSampler, TrainingShapes, Turn, turned, turned_for_scoring
from .items import Item, Loaded, shuffled

_SHAPES_PER_FILE = 500
_SPLITS_OF_STAGE = {
    "fit": ["train", "val"],
    "validate": ["val"],
    "test": ["test"],
    "predict": ["predict"],
}


class CloudDataModule(LightningDataModule):
    """A subclass lists its shapes in `find` and reads one in `load`.

    Args:
        points: the most points per shape. None keeps every point, uncleaned, as curves need.
        sampler: how they are chosen.
        graph: for `KernelCNN`, the features to prepare: `geodesic`, or a complex for the paper's.
        turn: score each shape at a random `heading` about Y, or under `any` rotation.
        remove_outliers: drop tiny clusters far from the object. Duplicates always go.
        augment: turn and mirror training shapes by the symmetries of a cube.
        batch_size: shapes per step and device.
        num_workers: loader processes. Prepared shapes are in memory, so none are needed.
        seed: of the order and the augmentation.
        split_seed: of the splits that the data set does not fix itself.
        limit: the most shapes per split, for quick runs.
        cache_dir: where prepared shapes are kept; by default ~/.cache/skelight.
    """

    def __init__(
        self,
        points: int | None = 2000,
        sampler: Sampler = "farthest",
        remove_outliers: bool = True,
        augment: bool = False,
        batch_size: int = 4,
        num_workers: int = 0,
        seed: int = 0,
        split_seed: int = 0,
        limit: int | None = None,
        cache_dir: str | None = None,
        graph: Graph | None = None,
        turn: Turn | None = None,
    ) -> None:
        super().__init__()
        self.preprocessing = Preprocessing(points, sampler, remove_outliers)
        self.graph, self.turn = graph, turn
        self.augment = augment
        self.batch_size = batch_size
        self.num_workers = num_workers
        self.seed = seed
        self.split_seed = split_seed
        self.limit = limit
        self.cache_dir = Path(cache_dir).expanduser() if cache_dir else cache_folder()
        self._shapes: dict[str, list[Shape]] = {}
        self._caches: dict[str, list[Path]] = {}

    def find(self) -> dict[str, list[Item]]:
        """The items of `train`, `val` and `test`; and of `predict`, if not those of `test`."""
        raise NotImplementedError

    def load(self, item: Item) -> Loaded:
        """Read one shape. Any setting that changes the result belongs in the item's `key`."""
        raise NotImplementedError

    def shapes(self, split: str) -> list[Shape]:
        """A split's prepared shapes."""
        if split not in self._shapes:
            self._shapes[split] = [s for path in self._cached(split) for s in cache.load(path)]
        return self._shapes[split]

    def training_set(self) -> Dataset:
        """The training shapes by (epoch, index)."""
        return TrainingShapes(self.shapes("train"), self.seed, turned if self.augment else None)

    def category_names(self) -> list[str]:
        """Those of the whole data set, whatever the `limit`."""
        return sorted({item.category for items in self._unlimited.values() for item in items})

    def prepare_data(self) -> None:
        stage = self.trainer.state.fn if self.trainer else None
        for split in _SPLITS_OF_STAGE[stage.value] if stage else self._items:
            self._cached(split)

    def setup(self, stage: str) -> None:
        for split in _SPLITS_OF_STAGE[stage]:
            shapes: Any = self.training_set() if split == "train" else self.shapes(split)
            if len(shapes) == 0:
                sizes = ", ".join(f"{name} {len(items)}" for name, items in self._items.items())
                raise SkelightError(f"{type(self).__name__} has no {split} shapes ({sizes})")

    def train_dataloader(self) -> DataLoader:
        shapes = self.training_set()
        ranks, rank = (
            (self.trainer.world_size, self.trainer.global_rank) if self.trainer else (1, 0)
        )
        return self._loader(shapes, EpochSampler(shapes, ranks, rank, seed=self.seed))

    def val_dataloader(self) -> DataLoader:
        return self._loader(self.shapes("val"))

    def test_dataloader(self) -> DataLoader:
        return self._loader(self.shapes("test"))

    def predict_dataloader(self) -> DataLoader:
        return self._loader(self.shapes("predict"))

    def _loader(self, shapes: Any, sampler: EpochSampler | None = None) -> DataLoader:
        return DataLoader(
            shapes,
            batch_size=self.batch_size,
            sampler=sampler,
            num_workers=self.num_workers,
            persistent_workers=self.num_workers > 0,
            collate_fn=Batch.of,
        )

    @cached_property
    def _unlimited(self) -> dict[str, list[Item]]:
        return self.find()

    @cached_property
    def _items(self) -> dict[str, list[Item]]:
        found = self._unlimited
        splits = {split: found.get(split, []) for split in ("train", "val", "test")}
        splits["predict"] = found.get("predict", splits["test"])
        for split, items in splits.items():
            kept = shuffled([item.id for item in items], self.split_seed)
            if len(kept) < len(items):
                raise SkelightError(f"{type(self).__name__} lists a {split} shape twice")
            chosen = set(kept[: self.limit])
            splits[split] = [item for item in items if item.id in chosen]
        return splits

    def _cached(self, split: str) -> list[Path]:
        """A split is kept in parts, so that an interrupted preparation resumes."""
        if split in self._caches:
            return self._caches[split]
        items, turn = self._items[split], self.turn if split in ("val", "test") else None
        own = (kind for kind in type(self).__mro__ if issubclass(kind, CloudDataModule))
        code = fingerprint_of_code(kind.__module__ for kind in own)
        parts = {}
        for start in range(0, len(items), _SHAPES_PER_FILE):
            part = items[start : start + _SHAPES_PER_FILE]
            name = cache.fingerprint(part, (self.preprocessing, self.graph, turn), code)
            parts[self.cache_dir / f"{type(self).__name__}-{name}.npz"] = part
        if missing := {path: part for path, part in parts.items() if not path.exists()}:
            done = len(items) - sum(map(len, missing.values()))
            with (
                ThreadPoolExecutor(torch.get_num_threads()) as pool,
                tqdm(desc=f"Preparing {split}", total=len(items), initial=done) as progress,
            ):
                for path, part in missing.items():
                    shapes = []
                    for shape in pool.map(partial(self._prepare, turn=turn), part):
                        shapes.append(shape)
                        progress.update()
                    cache.save(shapes, path)
        self._caches[split] = list(parts)
        return self._caches[split]

    def _prepare(self, item: Item, turn: Turn | None) -> Shape:
        with error_context(item.files[0] if len(item.files) == 1 else item.id):
            loaded = self.load(item)
            if turn:
                loaded = turned_for_scoring(loaded, turn, item.id)
            prepared = prepare(loaded.cloud, self.preprocessing)
            graph = graph_features(prepared.points, self.graph) if self.graph else {}
        fields = {
            name: values[prepared.source]
            for name, values in loaded.cloud.attributes.items()
            if name in POINT_FIELDS
        } | {name: getattr(loaded, name) for name in WHOLE_FIELDS}
        for name in PLACED_FIELDS:
            if (rows := fields.get(name)) is not None:
                fields[name] = prepared.frame.normalise(rows).astype(np.float32)
        return Shape(item.id, item.category, prepared.points, prepared.frame, **fields, **graph)
