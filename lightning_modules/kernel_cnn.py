"""Classifying shapes by their points, and by kernels between their graphs' communities."""

import zlib
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from skelight.batch import Batch, Classification, Shape
from skelight.classifier.augmentation import varied_communities, varied_points
from skelight.classifier.model import ClassifierModel
from skelight.errors import SkelightError
from skelight.geometry.heading import squaring_turn
from skelight.geometry.up import to_y_up
from skelight.kernel.graph_features import Graph
from skelight.runtime.ranks import merged_over_ranks
from skelight.weights import RECORD_KEY, start_branches

from . import optimisers
from .base import TrainableModule


class KernelCNN(TrainableModule):
    """Names a shape's category. Its classes are the data set's categories.

    Each branch learns by itself, since the graph's features are the same in every epoch and a
    joint network could learn them by heart. Every validation sets how far each is trusted.

    Args:
        encoder: a class path, or None to leave the points out. `skelight.nets` states the contract.
        encoder_args: its keyword arguments, as plain values.
        graph: `geodesic` for the default's communities, a complex for the paper's matrix and
            CNN, or None.
        weights: a checkpoint whose branches to start from; `classifier` is the shipped one.
        frozen: keep the points' branch as `weights` has it, and train only the graph's.
        up: the data's up axis.
        smoothing: the share of each label that is spread over all classes.
        optimiser: Muon learns faster in short runs.
        learning_rate: its peak.
        schedule: of the learning rate.
    """

    model: ClassifierModel

    def __init__(
        self,
        encoder: str | None = "skelight.nets.PatchPyramid",
        encoder_args: dict[str, Any] | None = None,
        graph: Graph | None = "geodesic",
        weights: str | None = None,
        frozen: bool = False,
        up: str = "y",
        smoothing: float = 0.2,
        optimiser: optimisers.Optimiser = "muon",
        learning_rate: float = 0.005,
        schedule: optimisers.Schedule = "cosine",
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        points = {"encoder": encoder, "encoder_args": encoder_args or {}} if encoder else None
        self.model, self.upright = ClassifierModel(points, graph, ["unnamed"]), to_y_up(up)
        started = start_branches(self.model, weights) if weights else []
        self.is_trained = len(started) == len(self.model.branches)
        if frozen and not ("points" in started and graph):
            raise SkelightError("frozen needs weights with a branch for points, and a graph")
        self._fixed = ["points"] * frozen
        self._turns: dict[int, np.ndarray] = {}
        self._validated: dict[str, tuple[np.ndarray, int]] = {}

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        if (prepared := getattr(data, "graph", None)) != self.model.graph and self.model.graph:
            raise SkelightError(
                f"the model reads the graph {self.model.graph}, but the data has {prepared}; "
                f"give --data.graph={self.model.graph}"
            )
        if stage == "fit" and data is not None:
            if len(classes := data.category_names()) < 2:
                raise SkelightError(f"a classifier needs two categories or more, not {classes}")
            if self._fixed and classes != self.model.classes:
                raise SkelightError("frozen weights cannot learn this data's other classes")
            self.model.name_classes(classes)
            for name in self._fixed:
                self.model.branches[name].requires_grad_(False)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.model.name_classes(checkpoint[RECORD_KEY]["model"]["classes"])

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for name in self._fixed:
            self.model.branches[name].eval()
        return self

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        model, rng = self.model, self.step_rng(batch)
        true = np.eye(len(model.classes), dtype=np.float32)[
            [model.classes.index(shape.category) for shape in batch.shapes]
        ]
        losses = {}
        for name, branch in model.branches.items():
            if name in self._fixed:
                continue
            if name == "points":
                squared = [self._squared(s)[: batch.points.shape[1]] for s in batch.shapes]
                points, targets = varied_points(np.stack(squared), true, rng)
                inputs = [points.to(self.device)]
            else:
                inputs, targets = model.graph_inputs(batch.shapes), true
                if model.graph == "geodesic":
                    inputs = varied_communities(inputs[0], inputs[1], rng)
            losses[name] = self._loss(branch(*inputs), torch.from_numpy(targets))
        return losses | {"loss": torch.stack(list(losses.values())).sum()}

    def answer(self, single: Batch, scored: bool) -> Classification:
        shape, model = single.shapes[0], self.model
        scores = model.scores(shape, self.upright)
        found = Classification(shape, model.ranked(scores))
        if scored:
            if shape.category not in model.classes:
                raise SkelightError(f"{shape.id}: the classifier has no class {shape.category!r}")
            true = model.classes.index(shape.category)
            each = torch.from_numpy(scores), torch.full((len(scores),), true)
            found.scores["loss"] = len(scores) * self._loss(*each).item()
            if self.trainer.state.fn == "fit":
                self._validated[shape.id] = scores, true
        return found

    def on_validation_epoch_end(self) -> None:
        rows, self._validated = merged_over_ranks(self._validated), {}
        if rows:
            scores, true = zip(*(rows[name] for name in sorted(rows)), strict=True)
            self.model.calibrate(np.array(scores), np.array(true))

    def _loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        smoothing = self.hparams["smoothing"]
        return cross_entropy(scores.float(), targets.to(scores.device), label_smoothing=smoothing)

    def _squared(self, shape: Shape) -> np.ndarray:
        key = zlib.crc32(shape.id.encode()) << 32 | zlib.crc32(shape.points.tobytes())
        if key not in self._turns:
            turn = self.upright @ squaring_turn(shape.points @ self.upright)
            self._turns[key] = turn.astype(np.float32)
        return shape.points @ self._turns[key]
