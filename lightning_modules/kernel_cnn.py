"""Classifying shapes by their points, and by kernels between their graphs' communities."""

from collections import deque
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from skelight.batch import Batch, BatchPreparer, Classification
from skelight.classifier.augmentation import Augmentation, augmented_communities
from skelight.classifier.losses import point_loss
from skelight.classifier.model import ClassifierModel, Evidence
from skelight.classifier.training_batches import ViewMaker
from skelight.errors import SkelightError
from skelight.kernel.graph_features import Graph
from skelight.kinds import locate
from skelight.runtime.ranks import merged_over_ranks
from skelight.weights import RECORD_KEY, read_checkpoint
from skelight.weights.starting import start_branches

from . import optimisers
from .base import TrainableModule

# A fixed encoder's summaries stay true, so each step of `any_pose` also replays earlier batches.
_KEPT_BATCHES, _REPLAYED_BATCHES = 5000, 19


class KernelCNN(TrainableModule):
    """Names a shape's category. Its classes are the data set's categories.

    Each branch learns by itself, since the graph's features are the same in every epoch and a
    joint network could learn them by heart. Every validation calibrates the probabilities.

    Args:
        encoder: a class path, or None to leave the points out. `skelight.nets` states the contract.
        encoder_args: its keyword arguments, as plain values.
        graph: `geodesic` for communities of the geodesic graph, a complex for the paper's matrix
            and CNN, or None.
        weights: a checkpoint whose branches to start from; `classifier` is the shipped one.
        frozen: keep the point branch as `weights` has it, and train only the graph branch.
        any_pose: add a head for all else to `weights` of 0.4.0, which know only whole, upright
            shapes. Only that head is trained, so their answers for such shapes stay.
        up: the data's up axis, or None if its shapes lie any way up.
        smoothing: the share of each label that is spread over all classes.
        optimiser: Muon learns faster in short runs.
        learning_rate: its peak.
        schedule: of the learning rate.
        weight_decay: of Muon's matrices, per unit of learning rate.
        augmentation: how the training shapes are varied.
    """

    model: ClassifierModel

    def __init__(
        self,
        encoder: str | None = "skelight.nets.PatchPyramid",
        encoder_args: dict[str, Any] | None = None,
        graph: Graph | None = "geodesic",
        weights: str | None = None,
        frozen: bool = False,
        up: str | None = "y",
        smoothing: float = 0.2,
        optimiser: optimisers.Optimiser = "muon",
        learning_rate: float = 0.005,
        schedule: optimisers.Schedule = "cosine",
        weight_decay: float = 0.02,
        augmentation: Augmentation = Augmentation(),  # noqa: B008
        any_pose: bool = False,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(ignore="augmentation")
        self.augmentation, self.up = augmentation, up
        self.model = self._built(read_checkpoint(locate(weights)) if weights else None)
        started = start_branches(self.model, weights) if weights else []
        if any_pose:
            self.model.allow_any_pose()
        self.is_trained = len(started) == len(self.model.branches)
        if frozen and not ("points" in started and graph):
            raise SkelightError("frozen needs weights with a branch for points, and a graph")
        if any_pose and (frozen or "points" not in started):
            raise SkelightError("any_pose needs weights with a branch for points, and not frozen")
        self._summaries: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=_KEPT_BATCHES)
        self._validated: dict[str, tuple[Evidence, int]] = {}

    def setup(self, stage: str) -> None:
        data = self._data
        if (prepared := getattr(data, "graph", None)) != self.model.graph and self.model.graph:
            raise SkelightError(
                f"the model reads the graph {self.model.graph}, but the data has {prepared}; "
                f"give --data.graph={self.model.graph}"
            )
        if stage == "fit" and data is not None:
            if len(classes := data.category_names()) < 2:
                raise SkelightError(f"a classifier needs two categories or more, not {classes}")
            if self._fixed() and classes != self.model.classes:
                raise SkelightError("frozen weights cannot learn this data's other classes")
            self.model.name_classes(classes)
            for part in self._fixed():
                part.requires_grad_(False)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.model.any_pose and not _has_any_pose(checkpoint):
            self.model = self._built(checkpoint)
            for part in self._fixed():
                part.requires_grad_(False)
        self.model.name_classes(checkpoint[RECORD_KEY]["model"]["classes"])

    def on_train_start(self) -> None:
        self.train()  # Lightning does not call it, and the fixed parts' statistics must stay

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for part in self._fixed():
            part.eval()
        return self

    def batch_preparer(self) -> BatchPreparer | None:
        model, settings = self.model, self.augmentation
        if "points" not in model.branches or self.hparams["frozen"]:
            return None
        if not model.any_pose:
            settings = replace(settings, outliers=0, any_axis=0, any_rotation=0)
        return ViewMaker(model.classes, self.up, self._count, settings, model.point_branch.prepare)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        model, losses = self.model, {}
        if batch.prepared is None and (prepare := self.batch_preparer()):  # a user's own loader
            batch = replace(batch, prepared=prepare(batch, self.step_rng(batch))).to(self.device)
        if batch.prepared is not None:
            losses["points"] = self._point_loss(batch)
        if model.graph and not self.hparams["any_pose"]:
            inputs = model.graph_inputs(batch.shapes)
            if model.graph == "geodesic":
                inputs = augmented_communities(*inputs)
            labels = torch.tensor([model.classes.index(shape.category) for shape in batch.shapes])
            scores = model.branches["graph"](*inputs)
            losses["graph"] = self._cross_entropy(scores, labels.to(self.device))
        return losses | {"loss": torch.stack(list(losses.values())).sum()}

    def answer(self, single: Batch, scored: bool) -> Classification:
        shape, model = single.shapes[0], self.model
        is_rotated = getattr(self._data, "turn", None) == "any" and model.any_pose
        count = self._count or len(shape.points)
        evidence = model.evidence(shape, None if is_rotated else self.up, count)
        found = Classification(shape, model.ranked(evidence))
        if scored:
            if shape.category not in model.classes:
                raise SkelightError(f"{shape.id}: the classifier has no class {shape.category!r}")
            true, scores = model.classes.index(shape.category), torch.from_numpy(evidence.scores)
            mean = self._cross_entropy(scores, torch.full((len(scores),), true))
            found.scores["loss"] = len(scores) * mean.item()
            if self.trainer.state.fn == "fit":
                self._validated[shape.id] = evidence, true
        return found

    def on_validation_epoch_end(self) -> None:
        rows, self._validated = merged_over_ranks(self._validated), {}
        if rows:
            evidence, true = zip(*(rows[name] for name in sorted(rows)), strict=True)
            self.model.calibrate(evidence, np.array(true))

    @property
    def _data(self) -> Any:
        return getattr(self._trainer, "datamodule", None)

    @property
    def _count(self) -> int | None:
        """The number of points that the network sees of each shape, if the data sets one."""
        return self._data and self._data.preprocessing.points

    def _built(self, checkpoint: dict[str, Any] | None) -> ClassifierModel:
        """An untrained model, whose point branch is of the kind that the checkpoint has."""
        encoder, arguments = self.hparams["encoder"], self.hparams["encoder_args"] or {}
        points = {"encoder": encoder, "encoder_args": arguments}
        if checkpoint is None or _has_any_pose(checkpoint):
            points["any_pose"] = True
        return ClassifierModel(points if encoder else None, self.hparams["graph"], ["unnamed"])

    def _fixed(self) -> list[nn.Module]:
        """The parts that `frozen` or `any_pose` keep as `weights` has them."""
        if not self.hparams["any_pose"]:
            return [self.model.point_branch] if self.hparams["frozen"] else []
        points = self.model.point_branch
        parts = [*self.model.branches.values(), *points.children()]
        return [part for part in parts if part not in (points, points.view)]

    def _point_loss(self, batch: Batch) -> Tensor:
        branch, (inputs, answers, flaws) = self.model.point_branch, batch.prepared
        summary = branch.summary(inputs)
        if self.hparams["any_pose"]:
            self._summaries.append((summary, answers, flaws))
            rows = self.step_rng(batch).integers(len(self._summaries), size=_REPLAYED_BATCHES)
            kept = [self._summaries[row] for row in (-1, *rows)]
            summary, answers, flaws = map(torch.cat, zip(*kept, strict=True))
        return point_loss(branch(summary), answers, flaws, self.hparams["smoothing"])

    def _cross_entropy(self, scores: Tensor, labels: Tensor) -> Tensor:
        return cross_entropy(scores.float(), labels, label_smoothing=self.hparams["smoothing"])


def _has_any_pose(checkpoint: dict[str, Any]) -> bool:
    """False only for a point branch of 0.4.0, which knows upright shapes alone."""
    points = checkpoint[RECORD_KEY]["model"].get("points")
    return not points or points.get("any_pose", False)
