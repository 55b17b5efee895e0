"""What the pictures of a run share: when they are drawn, and where they go."""

from pathlib import Path
from time import monotonic
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import WandbLogger

_PAUSE = 60.0


class ReportCallback(Callback):
    """Writes on the first rank after scoring; in a fit, at most once a minute and at its end."""

    _written = 0.0

    def write(self, folder: Path, split: str, trainer: Trainer) -> None:
        """Write this callback's files for the split `val` or `test` into the run's folder."""
        raise NotImplementedError

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._written = monotonic()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._write(
            trainer, "val", trainer.state.fn != "fit" or monotonic() > self._written + _PAUSE
        )

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._write(trainer, "val")

    def on_test_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._write(trainer, "test")

    def _write(self, trainer: Trainer, split: str, is_due: bool = True) -> None:
        folder = trainer.log_dir  # a broadcast, so every rank must ask
        is_trial = trainer.sanity_checking or getattr(trainer, "fast_dev_run", False)
        if is_due and folder and trainer.is_global_zero and not is_trial:
            self.write(Path(folder), split, trainer)
            self._written = monotonic()


def wandb_of(trainer: Trainer) -> WandbLogger | None:
    """The trainer's W&B logger, if it has one."""
    return next((logger for logger in trainer.loggers if isinstance(logger, WandbLogger)), None)


def log_media(trainer: Trainer, key: str, media: Any) -> None:
    """Log a picture or a table to W&B, if it is in use, at the step of the latest scores."""
    if logger := wandb_of(trainer):
        logger.log_metrics({key: media}, max(trainer.global_step - 1, 0))
