"""Kids (Rodolà et al. 2014): two children in 16 poses each, on one mesh, with no truth."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from skelight.bodies.parts import PARTS
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.extraction import extract
from skelight.geometry.up import to_y_up
from skelight.io import read
from skelight.kinds import locate

from .columns import attach_labels
from .items import Item, Loaded
from .registered import RegisteredBodies

_METRES = 0.01
_MODEL_LABELLED = "model"


class Kids(RegisteredBodies):
    """The files `000N.<kind>.<pose>.off`.

    Args:
        labels: a file with a part per vertex, from 0 to 36. `model` has the shipped weights label
            every pose and takes each vertex's majority; those parts train and validate, and the
            test split then has none. None gives no parts.
    """

    title = "Kids"
    obtain = "download it from cvg.cit.tum.de/data/datasets/kids, and unpack it there."

    def __init__(self, labels: str | None = _MODEL_LABELLED, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.labels = labels

    def listed(self) -> list[Item]:
        meshes = self.files("*.*.*.off")
        sources: tuple[Path, ...] = (Path(self.labels).expanduser(),) if self.labels else ()
        if self.labels == _MODEL_LABELLED:
            sources = (locate("human"), *meshes)
        return [Item(m.stem.replace(".", "/", 1), "kids", (m, *sources), ("kids",)) for m in meshes]

    def load(self, item: Item) -> Loaded:
        mesh = read(item.files[0])
        cloud = Cloud(_METRES * mesh.points @ to_y_up("z"), mesh.faces)
        if self.labels == _MODEL_LABELLED:
            if "test" not in item.key:
                cloud.attach("parts", self._voted)
        elif self.labels:
            attach_labels(cloud, item.files[1])
            parts = cloud.attributes["parts"] = cloud.attributes.pop("labels")
            if not 0 <= parts.min() <= parts.max() < PARTS:
                raise SkelightError(f"{self.labels}: parts are numbered from 0 to {PARTS - 1}")
        return Loaded(cloud)

    @cached_property
    def _voted(self) -> np.ndarray:
        votes: Any = 0
        for mesh in self.files("*.*.*.off"):
            body = extract(mesh, "human").body
            assert body is not None and body.labels is not None
            votes = votes + (body.labels[:, None] == np.arange(PARTS))
        return votes.argmax(axis=1)
