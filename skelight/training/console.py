"""What the training commands print: a progress bar, the headline scores, and real warnings."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lightning.pytorch import Trainer

from skelight.training.scores import headlines

# Lightning's information is mostly adverts and inventories, but that on SLURM's signals matters.
_LOG_LEVELS = {
    "lightning.fabric": logging.WARNING,
    "lightning.pytorch": logging.WARNING,
    "lightning.pytorch.trainer.connectors.signal_connector": logging.INFO,
}
_HARMLESS_WARNINGS = (
    "LightningCLI's args parameter",  # ours are rewritten from sys.argv
    "The '(val|test|predict)_dataloader' does not have many workers",  # those shapes are in memory
    ".*module\\(s\\) in eval mode at the start of training",  # a frozen network
    "Checkpoint directory .* exists and is not empty",  # a resume
    "Be aware that when using `ckpt_path`",  # scoring needs no checkpoint callbacks
    "The dirpath has changed from",  # a new run from an old checkpoint has its own best
    "The number of training batches .* is smaller than the logging interval",  # steps add up
    "Using `DistributedSampler` with the dataloaders",  # scores count a repeated shape once
)
_WIDEST = 300
_LIBRARIES = r"(lightning|torch|wandb|jsonargparse)\w*(\.|$)"


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Hide what a user cannot act on, and show each other warning as one line."""
    levels = {name: logging.getLogger(name).level for name in _LOG_LEVELS}
    formatter = warnings.formatwarning
    try:
        _set_levels(_LOG_LEVELS)
        warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
        with warnings.catch_warnings():
            for message in _HARMLESS_WARNINGS:
                warnings.filterwarnings("ignore", message)
            for category in (DeprecationWarning, FutureWarning):
                warnings.filterwarnings("ignore", category=category, module=_LIBRARIES)
            yield
    finally:
        _set_levels(levels)
        warnings.formatwarning = formatter


def announce(trainer: Trainer, command: str, model: str) -> None:
    """Say what runs where."""
    device = trainer.strategy.root_device.type
    if device == "cpu":  # only a GPU can starve; here workers would take the step's cores
        warnings.filterwarnings("ignore", "The 'train_dataloader' does not have many workers")
    trainer.print(f"{command}: {model} on {trainer.world_size} x {device}")


def summarise(trainer: Trainer, command: str, folder: Path) -> None:
    """Print the headline scores, and where the rest is."""
    prefix, logged = "test/" if command == "test" else "val/", trainer.callback_metrics
    names = headlines(key.removeprefix(prefix) for key in logged if key.startswith(prefix))
    width = max(map(len, names), default=0)
    for name in names:
        trainer.print(f"  {prefix}{name:<{width}}  {float(logged[prefix + name]):.4g}")
    trainer.print(f"The run is in {folder}")


def brief(message: str) -> str:
    """jsonargparse's error without its dumps of whole configs and its lists of all classes."""
    lines = (line for line in message.splitlines() if "Known subclasses" not in line)
    return "\n".join(line if len(line) <= _WIDEST else f"{line[:_WIDEST]}..." for line in lines)


def _set_levels(levels: dict[str, int]) -> None:
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
