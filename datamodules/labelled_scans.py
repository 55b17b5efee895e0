"""The user's own scans with a label per point, to fine-tune the curve method on."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from skelight.batch import Shape
from skelight.core.cloud import Cloud
from skelight.core.organs import columns_of, labels_of, organs_of
from skelight.curve.model import CurveModel
from skelight.curve.self_labels import voted_geometry
from skelight.errors import SkelightError
from skelight.io import read
from skelight.io.folders import list_folder
from skelight.kinds import locate
from skelight.weights import load_weights

from .columns import attach_labels
from .folder import Folder
from .generated_curves import FreshShapes, training_mix
from .items import Item, Loaded

_OWN_CLOUDS = ".labels.ply"
_GENERATED_POINTS = 15_000


class LabelledScans(Folder):
    """A `Folder` whose points are labelled as stem, leaf or ground. Nothing else is needed.

    The starting weights supply the axes and radii to train on, and every third training shape is a
    generated one, so that the network keeps what it knew.

    Args:
        labels: the column, as in `skelight extract --labels`. A scan with a `.labels` file beside
            it needs none, and nor do the `.labels.ply` files that skelight writes.
        teacher: the weights that give the axes and radii; those that the module starts from.
        shapes_per_epoch: the scans are repeated, or spread over epochs, to fill it.
        points: the most points per scan; by default all.
    """

    def __init__(
        self,
        labels: str = "label",
        teacher: str = "curve",
        shapes_per_epoch: int = 192,
        points: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(points=points, **kwargs)
        self.labels, self.teacher, self.shapes_per_epoch = labels, teacher, shapes_per_epoch
        columns_of(labels)

    def scans(self) -> list[Path]:
        """The labelled clouds of an output folder, or else all scans."""
        listing = list_folder(self.root)
        return [f for f in listing.results if f.name.endswith(_OWN_CLOUDS)] or listing.scans

    def find(self) -> dict[str, list[Item]]:
        weights = locate(self.teacher)
        key = self.labels, str(weights), weights.stat().st_mtime_ns
        return {
            split: [Item(item.id, item.category, item.files, key) for item in items]
            for split, items in super().find().items()
        }

    def load(self, item: Item) -> Loaded:
        scan, *beside = item.files
        if scan.name.endswith(_OWN_CLOUDS):
            cloud = read(scan, attributes=["label"])
            labels = cloud.attributes["label"].astype(np.uint8)
        elif beside:
            attach_labels(cloud := read(scan), beside[0])
            labels = labels_of(organs_of(cloud.attributes["labels"], self.labels))
        else:
            (column,) = columns_of(self.labels)
            cloud = read(scan, attributes=[column])
            labels = labels_of(organs_of(cloud.attributes[column], self.labels))
        geometry = voted_geometry(self._teacher.points, cloud.points, labels)
        return Loaded(Cloud(cloud.points, attributes={"labels": labels} | geometry))

    def training_set(self) -> Dataset:
        count = min(self.shapes_per_epoch, self.limit or self.shapes_per_epoch)
        generated = FreshShapes(count, training_mix(), _GENERATED_POINTS, self.seed)
        return _WithRehearsal(self.shapes("train"), generated)

    @cached_property
    def _teacher(self) -> CurveModel:
        if not isinstance(model := load_weights(self.teacher).model, CurveModel):
            raise SkelightError(f"{self.teacher}: these are not curve weights")
        return model


class _WithRehearsal(Dataset):
    def __init__(self, scans: list[Shape], generated: FreshShapes) -> None:
        self.scans, self.generated = scans, generated

    def __len__(self) -> int:
        return len(self.generated) if self.scans else 0

    def __getitem__(self, key: tuple[int, int]) -> Shape:
        epoch, index = key
        turn, place = divmod(epoch * len(self) + index, 3)
        if place == 2:
            return self.generated[epoch, turn]
        return self.scans[(2 * turn + place) % len(self.scans)]
