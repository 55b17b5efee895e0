"""`fit`, `validate`, `test` and `predict`, on LightningCLI."""

import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, Timer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.plugins import CheckpointIO

from skelight.errors import SkelightError
from skelight.training.arguments import expand
from skelight.training.parser import Parser
from skelight.training.run_folder import RunLogger, SaveConfig, WholeCheckpoints, choose_folder
from skelight.training.sharding import ShardedStrategy

_ALWAYS = (
    "ModuleScores",
    "ShapeTable",
    "PredictionWriter",
    "Previews",
    "ConfusionMatrix",
    "LearningCurves",
)
_HARMLESS_WARNINGS = (
    "LightningCLI's args parameter",  # ours are rewritten from sys.argv
    ".*does not have many workers",  # prepared shapes are in memory
    ".*module\\(s\\) in eval mode at the start of training",  # LinkGAE's frozen network
    "Checkpoint directory .* exists and is not empty",  # a resume
    "Be aware that when using `ckpt_path`",  # scoring needs no checkpoint callbacks
    "The dirpath has changed from",  # a new run from an old checkpoint has its own best
    ".*LeafSpec.* is deprecated",  # Lightning's use of torch
)


class TrainingCLI(LightningCLI):
    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument(
            "--name",
            type=str | None,
            help="The run's folder under trainer.default_root_dir. By default, the time.",
        )
        parser.add_argument(
            "--monitor",
            type=str,
            default="val/loss",
            help="The metric whose least value marks checkpoints/best.ckpt.",
        )

    def _parse_ckpt_path(self) -> None:
        """Lightning would let the checkpoint beat the command line; `expand` does the reverse."""

    def instantiate_classes(self) -> None:
        settings = self.config[str(self.subcommand)]
        arguments = settings.model.get("init_args") or {}
        start = arguments.get("weights")
        if replaced := settings.ckpt_path and start:
            # The checkpoint has all that came from the first weights, which may be gone by now.
            arguments["weights"] = str(settings.ckpt_path)
        super().instantiate_classes()
        if replaced:
            arguments["weights"] = start
        self._check_model(bool(settings.ckpt_path))

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        settings = self.config_init[str(self.subcommand)]
        root = Path(settings.trainer.default_root_dir or "runs")
        self.folder = choose_folder(root, settings.name, str(self.subcommand), settings.ckpt_path)
        loggers = (
            [] if isinstance(settings.trainer.logger, bool) else _listed(settings.trainer.logger)
        )
        callbacks = _listed(settings.trainer.callbacks)
        callbacks += self._missing_callbacks(callbacks, settings)
        if self.subcommand != "fit" and isinstance(settings.trainer.strategy, ShardedStrategy):
            kwargs["strategy"] = "ddp"  # ranks with unequal shares would wait for shards
        plugins = _listed(settings.trainer.plugins)
        if not any(isinstance(plugin, CheckpointIO) for plugin in plugins):
            plugins.append(WholeCheckpoints())
        return super().instantiate_trainer(
            logger=[RunLogger(self.folder), *loggers],
            callbacks=callbacks,
            plugins=plugins,
            **kwargs,
        )

    def _missing_callbacks(self, given: list[Callback], settings: Any) -> list[Callback]:
        def lacks(kind: type) -> bool:
            return not any(isinstance(callback, kind) for callback in given)

        kinds = [getattr(import_module("skelight.callbacks"), name) for name in _ALWAYS]
        added = [kind() for kind in kinds if lacks(kind)]
        if lacks(Timer) and settings.trainer.max_time is None:
            added.append(Timer())  # puts the training time in each checkpoint
        if settings.trainer.enable_checkpointing is not False:
            # Two of them: one with a monitor saves its "last" only when the score improves.
            if lacks(ModelCheckpoint):
                added.append(
                    ModelCheckpoint(None, "best", settings.monitor, enable_version_counter=False)
                )
            added.append(
                ModelCheckpoint(
                    None, "last", enable_version_counter=False, save_on_train_epoch_end=True
                )
            )
        return added

    def _check_model(self, has_checkpoint: bool) -> None:
        name = type(self.model).__name__
        if self.subcommand == "fit":
            if next(self.model.parameters(), None) is None:
                raise SkelightError(f"{name} has nothing to train; run test")
        elif not has_checkpoint and not getattr(self.model, "is_trained", True):
            raise SkelightError(f"this {name} is untrained; give --ckpt_path FILE")

    def _prepare_subcommand_kwargs(self, subcommand: str) -> dict[str, Any]:
        kwargs = super()._prepare_subcommand_kwargs(subcommand)
        if subcommand == "predict":
            kwargs["return_predictions"] = bool(kwargs["return_predictions"])  # they are on disk
        return kwargs


def run(arguments: list[str]) -> None:
    for package in ("callbacks", "datamodules", "lightning_modules"):
        import_module(f"skelight.{package}")  # lets a config name their classes without the path
    with warnings.catch_warnings():
        for message in _HARMLESS_WARNINGS:
            warnings.filterwarnings("ignore", message)
        try:
            cli = TrainingCLI(
                args=expand(arguments),
                save_config_callback=SaveConfig,
                save_config_kwargs={"save_to_log_dir": False},
                parser_class=Parser,
                seed_everything_default=0,
                trainer_defaults={
                    "default_root_dir": "runs",
                    "log_every_n_steps": 10,
                    "num_sanity_val_steps": 0,
                },
                parser_kwargs={"prog": "skelight"},
                load_from_checkpoint_support=False,
            )
        except ValueError as error:
            raise _users_fault(error) from None
    cli.trainer.print(f"The run is in {cli.folder}")


def _users_fault(error: BaseException) -> BaseException:
    """jsonargparse wraps what a constructor raises."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, SkelightError):
        cause = cause.__cause__
    return cause or error


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
