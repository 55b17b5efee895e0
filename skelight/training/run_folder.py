"""One folder per run, with its config and metrics."""

import csv
from datetime import datetime
from functools import cached_property
from pathlib import Path
from secrets import token_hex
from typing import Any

import torch
import yaml
from lightning.fabric.loggers.logger import rank_zero_experiment
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.cli import SaveConfigCallback
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.loggers.csv_logs import ExperimentWriter
from lightning.pytorch.plugins import TorchCheckpointIO
from lightning.pytorch.utilities import rank_zero_only

from skelight.errors import SkelightError, error_context
from skelight.runtime.atomic import atomic_write

CONFIG_KEY = "skelight_config"


def choose_folder(root: Path, name: str | None, command: str, checkpoint: str | None) -> Path:
    """A new folder, unless a fit resumes from a run's last checkpoint."""
    resumed = None
    if command == "fit" and checkpoint and Path(checkpoint).match("checkpoints/last.ckpt"):
        resumed = Path(checkpoint).resolve().parents[1]
    if name is None:
        return resumed or root / f"{datetime.now():%Y%m%d-%H%M%S}-{command}-{token_hex(2)}"
    folder = root / name
    is_first_rank = getattr(rank_zero_only, "rank", 0) == 0  # later ones find what it made
    if is_first_rank and folder.resolve() != resumed and any(folder.glob("*")):
        last = folder / "checkpoints" / "last.ckpt"
        other_way = f"resume it with fit --ckpt_path {last}" if last.exists() else "delete it"
        raise SkelightError(f"the run {folder} exists. Choose another --name, or {other_way}")
    return folder


def training_minutes(checkpoint: dict[str, Any]) -> float:
    """The time that a fit had trained for when it saved this checkpoint."""
    return round(checkpoint["callbacks"]["Timer"]["time_elapsed"]["train"] / 60, 1)


class LastCheckpoint(ModelCheckpoint):
    """Writes `last.ckpt` after every epoch.

    Lightning's `save_last` writes only when the score improves, and without a monitor it calls
    each checkpoint the best, which would give this one W&B's alias `best`.
    """

    def __init__(self) -> None:
        super().__init__(None, "last", enable_version_counter=False, save_on_train_epoch_end=True)

    def _save_none_monitor_checkpoint(self, trainer: Trainer, monitor_candidates: Any) -> None:
        self.last_model_path = self.format_checkpoint_name(monitor_candidates)
        self._save_checkpoint(trainer, self.last_model_path)


class AtomicCheckpointIO(TorchCheckpointIO):
    """Replaces a checkpoint by a rename. Lightning's own copy can be cut short by a kill."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        with (
            error_context(path),
            atomic_write(Path(path)) as temporary,
            temporary.open("wb") as file,
        ):
            torch.save(checkpoint, file)


class _AppendingWriter(ExperimentWriter):
    def _check_log_dir_exists(self) -> None:
        """Keep the rows from before a resume, which Lightning would delete."""
        if Path(self.metrics_file_path).exists():
            with Path(self.metrics_file_path).open(newline="") as file:
                self.metrics_keys = next(csv.reader(file), [])

    def log_hparams(self, params: dict[str, Any]) -> None:
        """They are in config.yaml already."""


class RunLogger(CSVLogger):
    """Writes `metrics.csv` into exactly this folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, name="", version="")

    @property
    @rank_zero_experiment
    def experiment(self) -> Any:
        if self._experiment is None:
            self._experiment = _AppendingWriter(self.log_dir)
        return self._experiment


class SaveConfig(SaveConfigCallback):
    """Writes `config.yaml`, and puts it in each checkpoint, so that the checkpoint is enough."""

    @cached_property
    def text(self) -> str:
        return self.parser.dump(self.config, skip_none=False)

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint[CONFIG_KEY] = self.text

    def save_config(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        path = Path(trainer.loggers[0].log_dir or "", self.config_filename)
        with atomic_write(path) as temporary:
            temporary.write_text(self.text)
        config = yaml.safe_load(self.text)
        for logger in trainer.loggers:
            logger.log_hyperparams(config)
