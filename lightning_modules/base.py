"""What the modules share: scoring one shape at a time, and the checkpoint's record."""

from typing import Any

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from torch import Tensor

from skelight.batch import Batch, Prediction
from skelight.errors import SkelightError
from skelight.geometry.preparation import Preprocessing
from skelight.nets.blocks import full_precision
from skelight.weights import RECORD_KEY, Model, make_record

from . import optimisers


class ShapeModule(LightningModule):
    """Answers each shape alone and in float32, as `extract` does, whatever else is in the batch."""

    #: False while the network is as it was initialised, so that nobody scores it by mistake.
    is_trained = True

    def answer(self, single: Batch, scored: bool) -> Prediction:
        """The prediction for a batch of one; with the module's own scores, if `scored`."""
        raise NotImplementedError

    def validation_step(self, batch: Batch, batch_idx: int) -> Any:
        return self._answers(batch, scored=True)

    def test_step(self, batch: Batch, batch_idx: int) -> Any:
        return self._answers(batch, scored=True)

    def predict_step(self, batch: Batch, batch_idx: int) -> list[Prediction]:
        return self._answers(batch, scored=False)

    def _answers(self, batch: Batch, scored: bool) -> list[Prediction]:
        with full_precision(batch.points):
            return [self.answer(Batch.of([s]).to(self.device), scored) for s in batch.shapes]


class TrainableModule(ShapeModule):
    """Minimises the entry `loss` of `losses`, and writes checkpoints that `extract` can read."""

    model: Model

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        raise NotImplementedError

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        return optimisers.configure(self)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        losses = self.losses(batch)
        if not torch.isfinite(losses["loss"]):
            raise SkelightError(
                f"the loss is not finite at step {self.global_step}. The checkpoints are from "
                "before that; resume from one with a lower learning rate."
            )
        for name, value in losses.items():
            self.log(f"train/{name}", value, prog_bar=name == "loss", batch_size=len(batch.shapes))
        return losses["loss"]

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        data = getattr(self.trainer, "datamodule", None)
        preprocessing = getattr(data, "preprocessing", Preprocessing())
        checkpoint[RECORD_KEY] = make_record(self.model, preprocessing)
