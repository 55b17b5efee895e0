"""What the modules share: scoring one shape at a time, and the checkpoint's record."""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from torch import Tensor
from torch.nn.utils import get_total_norm

from skelight.batch import Answer, Batch, BatchPreparer
from skelight.errors import SkelightError
from skelight.geometry.preparation import Preprocessing
from skelight.nets.blocks import full_precision
from skelight.training.seeds import run_seed
from skelight.weights import RECORD_KEY, Model, make_record

from . import optimisers


class ShapeModule(LightningModule):
    """Answers each shape alone and in float32, as `extract` does, whatever else is in the batch."""

    #: False while the network is as it was initialised, so that nobody scores it by mistake.
    is_trained = True

    def answer(self, single: Batch, scored: bool) -> Answer:
        """The prediction for a batch of one; with the module's own scores, if `scored`."""
        raise NotImplementedError

    def validation_step(self, batch: Batch, batch_idx: int) -> Any:
        return self._answers(batch, scored=True)

    def test_step(self, batch: Batch, batch_idx: int) -> Any:
        return self._answers(batch, scored=True)

    def predict_step(self, batch: Batch, batch_idx: int) -> list[Answer]:
        return self._answers(batch, scored=False)

    def _answers(self, batch: Batch, scored: bool) -> list[Answer]:
        with full_precision(batch.points):
            return [self.answer(Batch.of([s]).to(self.device), scored) for s in batch.shapes]


class TrainableModule(ShapeModule):
    """Minimises the entry `loss` of `losses`, and writes checkpoints that `extract` can read."""

    model: Model

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Named scalar loss terms, each logged as `train/<name>`. `loss` is the total."""
        raise NotImplementedError

    def batch_preparer(self) -> BatchPreparer | None:
        """A function that computes each training batch's `prepared` in the loader's workers.

        Work that needs no weights belongs there, such as sampling and neighbour search. The
        function is pickled, so it must not refer to the module.
        """
        return None

    def step_rng(self, batch: Batch) -> np.random.Generator:
        """The one source of a training step's randomness, which a resumed run repeats.

        It depends on the run's seed, the step and the batch's shapes. `training_step` seeds torch
        from it too, so dropout and `torch.rand` need nothing more.
        """
        names = [zlib.crc32(shape.id.encode()) for shape in batch.shapes]
        return np.random.default_rng([run_seed(), self.global_step, *names])

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        return optimisers.configure(self)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        torch.manual_seed(int(self.step_rng(batch).integers(2**62)))
        losses = self.losses(batch)
        for name, value in losses.items():
            self.log(f"train/{name}", value, prog_bar=name == "loss", batch_size=len(batch.shapes))
        return losses["loss"]

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().load_state_dict(*args, **kwargs)
        except RuntimeError as error:
            raise SkelightError(
                "the checkpoint holds another network than the --model settings describe. Leave "
                "those out to use it, or leave out --ckpt_path to train yours from scratch."
            ) from error

    def on_train_batch_end(self, outputs: Any, batch: Batch, batch_idx: int) -> None:
        """Checked here, where a GPU has its whole step queued, and before a network can see NaN."""
        self._stop_unless_finite([outputs["loss"]], "the loss is")
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        self._stop_unless_finite([get_total_norm(trained)], "the weights are")

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._stop_unless_finite(checkpoint["state_dict"].values(), "the weights are")
        data = getattr(self.trainer, "datamodule", None)
        preprocessing = getattr(data, "preprocessing", Preprocessing())
        checkpoint[RECORD_KEY] = make_record(self.model, preprocessing)

    def _stop_unless_finite(self, tensors: Iterable[Tensor], what: str) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            raise SkelightError(
                f"{what} not finite at step {self.global_step}. The checkpoints are from before "
                "that; start from one with --model.weights and a lower learning rate."
            )
