"""Curve skeletons from a field of votes."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from skelight.batch import Batch, BatchPreparer, Prediction
from skelight.core.cloud import Cloud
from skelight.core.options import ExtractOptions
from skelight.curve.model import CurveModel
from skelight.curve.network import FieldNetwork
from skelight.curve.settings import CurveSettings
from skelight.curve.targets import field_losses, prepare_batch
from skelight.errors import SkelightError
from skelight.forest.method import extract_trees
from skelight.kinds import locate
from skelight.nets.blocks import full_precision
from skelight.skeleton import Skeleton
from skelight.weights import RECORD_KEY, encoder_of, read_checkpoint
from skelight.weights.starting import start_from

from . import optimisers
from .base import TrainableModule


class AxisField(TrainableModule):
    """Gives each part of a cloud its offset to the axis, a radius, a direction and a label.

    It learns from shapes whose points carry their true `balls`, `directions` and `labels`.

    Args:
        encoder: a class path. `skelight.nets` states the contract.
        encoder_args: its keyword arguments, as plain values. By default those of `weights`.
        weights: a checkpoint to start from, or `curve` for the shipped weights.
        cells: about the most cells that a training shape is divided into.
        views: how often each training shape is used in its step, under other rotations.
        tree: score and predict rooted trees, without loops.
        up: the axis that picks the root. With None it is found, as in `extract`.
        optimiser: Muon learns faster in short runs.
        learning_rate: its peak.
        schedule: of the learning rate.
        settings: fields of `CurveSettings` that differ from those of `weights`, or their defaults.
    """

    model: CurveModel

    def __init__(
        self,
        encoder: str = "skelight.nets.CellEncoder",
        encoder_args: dict[str, Any] | None = None,
        weights: str | None = None,
        cells: int = 2500,
        views: int = 1,
        tree: bool = False,
        up: str | None = "z",
        optimiser: optimisers.Optimiser = "muon",
        learning_rate: float = 0.005,
        schedule: optimisers.Schedule = "cosine",
        settings: dict[str, float] | None = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        stored = _stored_arguments(weights, encoder)
        arguments = stored.get("points", {"encoder_args": {}})
        given = {"encoder": encoder, "encoder_args": encoder_args}
        arguments |= {name: value for name, value in given.items() if value is not None}
        changed = stored.get("settings", {}) | (settings or {})
        if unknown := changed.keys() - (known := asdict(CurveSettings())).keys():
            raise SkelightError(f"unknown settings {sorted(unknown)}; choose from {list(known)}")
        self.model = CurveModel(FieldNetwork(**arguments), CurveSettings(**changed))
        self.is_trained = weights is not None
        if weights is not None:
            start_from(self.model.points, weights, encoder)

    def batch_preparer(self) -> BatchPreparer:
        most, views = self.hparams["cells"], self.hparams["views"]
        return partial(prepare_batch, most=most, levels=self.model.points.levels, views=views)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        if batch.prepared is None:  # as in scoring, and with a user's own loader
            prepared = self.batch_preparer()(batch, np.random.default_rng(0))
            batch = replace(batch, prepared=prepared).to(self.device)
        pyramid, targets = batch.prepared
        coarse = self.model.points.coarse(pyramid)
        refined = self.model.points.refine(pyramid[0], coarse)
        with full_precision(refined.offsets):
            return field_losses(coarse, refined, targets)

    def solve(self, points: np.ndarray) -> Skeleton:
        """The skeleton of `points` (N, 3), under this module's options. A plot is divided first."""
        tree, up = self.hparams["tree"], self.hparams["up"]
        cloud = Cloud(points)
        plot = extract_trees(cloud, ExtractOptions(up=up, tree=tree), only_plots=True)
        return plot or self.model.skeleton(cloud.points, tree=tree, up=up or "z", seek_up=not up)

    def answer(self, single: Batch, scored: bool) -> Prediction:
        shape = single.shapes[0]
        try:
            skeleton = self.solve(shape.points)
        except SkelightError as error:
            raise SkelightError(f"{shape.id}: {error}") from error
        has_truth = scored and shape.directions is not None
        scores = {"loss": self.losses(single)["loss"].item()} if has_truth else {}
        return Prediction(shape, skeleton, scores)


def _stored_arguments(weights: str | None, encoder: str) -> dict[str, Any]:
    """The arguments of the model in `weights`, if they are curve weights with that encoder."""
    if weights is None:
        return {}
    record = read_checkpoint(locate(weights))[RECORD_KEY]
    fits = record["kind"] == CurveModel.kind and encoder_of(record["model"]) == encoder
    return record["model"] if fits else {}
