"""The plumbing that all data sets share."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningDataModule
from lightning.pytorch.utilities import suggested_max_num_workers
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from skelight.batch import POINT_FIELDS, POSITION_FIELDS, SHAPE_FIELDS, Batch, Shape
from skelight.errors import LeftOutWarning, SkelightError, error_context
from skelight.geometry.preparation import Preprocessing, prepare
from skelight.geometry.sampling import Sampler
from skelight.kernel.graph_features import Graph, graph_features
from skelight.runtime.caches import cache_folder, fingerprint_of_code
from skelight.training.seeds import run_seed

from . import cache
from .epochs import (
    EpochSampler,
    RotationKind,
    TrainingBatches,
    TrainingShapes,
    already_collated,
    random_cube_symmetry,
    rotated_for_scoring,
)
from .items import EmptyShapeError, Item, Loaded, shuffled

_SHAPES_PER_FILE = 500
_MOST_WORKERS = 8  # per device; each may hold a copy of the training shapes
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
        remove_outliers: drop tiny clusters far from the object. Duplicates are always dropped.
        augment: rotate and mirror training shapes by the symmetries of a cube.
        batch_size: shapes per step and device.
        num_workers: processes per device that prepare training batches. By default up to 8 beside
            a GPU, and none on a CPU, where the training step needs the cores.
        seed: of the order and the augmentation. By default the run's, `--seed_everything`.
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
        num_workers: int | None = None,
        seed: int | None = None,
        split_seed: int = 0,
        limit: int | None = None,
        cache_dir: str | None = None,
        graph: Graph | None = None,
        turn: RotationKind | None = None,
    ) -> None:
        super().__init__()
        self.preprocessing = Preprocessing(points, sampler, remove_outliers)
        self.graph, self.turn = graph, turn
        self.augment = augment
        self.batch_size = batch_size
        self.num_workers = num_workers
        self.seed = run_seed() if seed is None else seed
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
            kept = {shape.id for shape in self._shapes[split]}
            if skipped := [item.id for item in self._items[split] if item.id not in kept]:
                counted = f"{len(skipped)} of the {len(self._items[split])} {split} shapes"
                message = f"skipped {counted}, which are empty: {', '.join(skipped)}"
                warnings.warn(message, LeftOutWarning, stacklevel=2)
        return self._shapes[split]

    def training_set(self) -> Dataset:
        """The training shapes by (epoch, index)."""
        augment = random_cube_symmetry if self.augment else None
        return TrainingShapes(self.shapes("train"), self.seed, augment)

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
        ranks, rank, workers, prepare, has_cuda = 1, 0, 0, None, False
        if trainer := self.trainer:
            ranks, rank = trainer.world_size, trainer.global_rank
            prepare = getattr(trainer.lightning_module, "batch_preparer", lambda: None)()
            has_cuda = trainer.strategy.root_device.type == "cuda"
            if trainer.strategy.root_device.type != "cpu":
                workers = min(suggested_max_num_workers(trainer.num_devices), _MOST_WORKERS)
        if self.num_workers is not None:
            workers = self.num_workers
        batches = TrainingBatches(self.training_set(), self.seed, prepare)
        return DataLoader(
            batches,
            batch_size=self.batch_size,
            sampler=EpochSampler(batches, ranks, rank, seed=self.seed),
            collate_fn=already_collated,
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=has_cuda,
        )

    def val_dataloader(self) -> DataLoader:
        return self._scoring_loader("val")

    def test_dataloader(self) -> DataLoader:
        return self._scoring_loader("test")

    def predict_dataloader(self) -> DataLoader:
        return self._scoring_loader("predict")

    def _scoring_loader(self, split: str) -> DataLoader:
        """These shapes are in memory and ready, so workers would have nothing to do."""
        shapes: Any = self.shapes(split)
        return DataLoader(shapes, batch_size=self.batch_size, collate_fn=Batch.of)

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
                tqdm(
                    None, f"Preparing {split}", len(items), initial=done, disable=None
                ) as progress,
            ):
                for path, part in missing.items():
                    shapes = []
                    for shape in pool.map(partial(self._prepare, turn=turn), part):
                        if shape is not None:
                            shapes.append(shape)
                        progress.update()
                    cache.save(shapes, path)
        self._caches[split] = list(parts)
        return self._caches[split]

    def _prepare(self, item: Item, turn: RotationKind | None) -> Shape | None:
        with error_context(item.files[0] if len(item.files) == 1 else item.id):
            try:
                loaded = self.load(item)
            except EmptyShapeError:
                return None
            if turn:
                loaded = rotated_for_scoring(loaded, turn, item.id)
            prepared = prepare(loaded.cloud, self.preprocessing)
            graph = graph_features(prepared.points, self.graph) if self.graph else {}
        fields = {
            name: values[prepared.source]
            for name, values in loaded.cloud.attributes.items()
            if name in POINT_FIELDS
        } | {name: getattr(loaded, name) for name in SHAPE_FIELDS}
        for name in POSITION_FIELDS:
            if (rows := fields.get(name)) is not None:
                fields[name] = prepared.frame.normalise(rows).astype(np.float32)
        return Shape(item.id, item.category, prepared.points, prepared.frame, **fields, **graph)
