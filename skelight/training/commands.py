"""`fit`, `validate`, `test` and `predict`, on LightningCLI."""

from argparse import ArgumentError
from importlib import import_module
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, Timer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import WandbLogger
from lightning.pytorch.plugins import CheckpointIO

from skelight.errors import SkelightError
from skelight.training.arguments import expand
from skelight.training.console import announce, brief, quiet_libraries, summarise
from skelight.training.parser import Parser
from skelight.training.run_folder import (
    AtomicCheckpointIO,
    LastCheckpoint,
    RunLogger,
    SaveConfig,
    choose_folder,
)
from skelight.training.sharding import ShardedStrategy
from skelight.training.slurm import SlurmJob, checkpoint_to_resume

_DEFAULT_CALLBACKS = (
    "ModuleScores",
    "ShapeTable",
    "PredictionWriter",
    "Previews",
    "ConfusionMatrix",
    "LearningCurves",
)


class TrainingCLI(LightningCLI):
    """Adds one folder per run, the callbacks that fill it, and checkpoints that suffice alone."""

    def __init__(self, arguments: list[str]) -> None:
        self.command, self.job = arguments[0], SlurmJob.current(arguments)
        super().__init__(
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
            parser_kwargs={"prog": "skelight", "exit_on_error": False},
            load_from_checkpoint_support=False,
        )

    def subcommands(self) -> dict[str, set[str]]:  # type: ignore[override]
        """Only the one that was asked for, since each takes a while to build."""
        return {self.command: LightningCLI.subcommands()[self.command]}

    def _prepare_subcommand_parser(self, *args: Any, **kwargs: Any) -> LightningArgumentParser:
        parser = super()._prepare_subcommand_parser(*args, **kwargs)
        if self.command in ("validate", "test"):
            parser.set_defaults(verbose=False)  # Lightning's table has every score of each category
        return parser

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

    def before_instantiate_classes(self) -> None:
        settings = self.config[self.command]
        root, name = Path(settings.trainer.default_root_dir or "runs"), settings.name
        requeued = self.job.earlier_run(root, name) if self.job else None
        self.folder = requeued or choose_folder(root, name, self.command, settings.ckpt_path)
        if requeued and (checkpoint := checkpoint_to_resume(requeued)) and self.command == "fit":
            settings.ckpt_path = str(checkpoint)

    def instantiate_classes(self) -> None:
        settings = self.config[self.command]
        arguments = settings.model.get("init_args") or {}
        start = arguments.get("weights")
        if replaced := settings.ckpt_path and start:
            # The checkpoint has all that came from the first weights, which may be gone by now.
            arguments["weights"] = str(settings.ckpt_path)
        super().instantiate_classes()
        if replaced:
            arguments["weights"] = start
        self._check_model(bool(settings.ckpt_path))
        announce(self.trainer, self.command, type(self.model).__name__)

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        settings = self.config_init[self.command]
        loggers = (
            [] if isinstance(settings.trainer.logger, bool) else _listed(settings.trainer.logger)
        )
        callbacks = _listed(settings.trainer.callbacks)
        callbacks += self._missing_callbacks(callbacks, settings)
        if self.command != "fit" and isinstance(settings.trainer.strategy, ShardedStrategy):
            kwargs["strategy"] = "ddp"  # ranks with unequal shares would wait for shards
        plugins = _listed(settings.trainer.plugins)
        if not any(isinstance(plugin, CheckpointIO) for plugin in plugins):
            plugins.append(AtomicCheckpointIO())
        return super().instantiate_trainer(
            logger=[RunLogger(self.folder), *loggers],
            callbacks=callbacks,
            plugins=plugins,
            # Lightning loads any SLURM checkpoint that it finds there, so runs must not share it.
            default_root_dir=self.folder,
            enable_model_summary=bool(settings.trainer.enable_model_summary),
            **kwargs,
        )

    def _missing_callbacks(self, given: list[Callback], settings: Any) -> list[Callback]:
        def lacks(kind: type) -> bool:
            return not any(isinstance(callback, kind) for callback in given)

        kinds = [getattr(import_module("skelight.callbacks"), name) for name in _DEFAULT_CALLBACKS]
        added = [kind() for kind in kinds if lacks(kind)] + _listed(self.job)
        if lacks(Timer) and settings.trainer.max_time is None:
            added.append(Timer())  # puts the training time in each checkpoint
        if settings.trainer.enable_checkpointing is not False:
            if lacks(ModelCheckpoint):
                added.append(
                    ModelCheckpoint(None, "best", settings.monitor, enable_version_counter=False)
                )
            added.append(LastCheckpoint())
        return added

    def _check_model(self, has_checkpoint: bool) -> None:
        name = type(self.model).__name__
        if self.command == "fit":
            if next(self.model.parameters(), None) is None:
                raise SkelightError(f"{name} has nothing to train; run test")
        elif not has_checkpoint and not getattr(self.model, "is_trained", True):
            raise SkelightError(f"this {name} is untrained; give --ckpt_path FILE")

    def _run_subcommand(self, subcommand: str) -> None:
        """Also ends W&B's run, whose report would otherwise follow our last line, at exit."""
        status = 1
        try:
            super()._run_subcommand(subcommand)
            status = 0
        finally:
            if any(isinstance(logger, WandbLogger) for logger in self.trainer.loggers):
                import_module("wandb").finish(status)

    def _prepare_subcommand_kwargs(self, subcommand: str) -> dict[str, Any]:
        kwargs = super()._prepare_subcommand_kwargs(subcommand)
        if subcommand == "predict":
            kwargs["return_predictions"] = bool(kwargs["return_predictions"])  # they are on disk
        return kwargs


def run(arguments: list[str]) -> None:
    """Run a command line that starts with `fit`, `validate`, `test` or `predict`."""
    for package in ("callbacks", "datamodules", "lightning_modules"):
        import_module(f"skelight.{package}")  # lets a config name their classes without the path
    with quiet_libraries():
        try:
            cli = TrainingCLI(arguments)
        except ArgumentError as error:
            raise SkelightError(brief(str(error))) from None
        except ValueError as error:
            raise _unwrapped(error) from None
    summarise(cli.trainer, cli.command, cli.folder)


def _unwrapped(error: BaseException) -> BaseException:
    """The user's mistake, where jsonargparse has wrapped what a constructor raised."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, SkelightError):
        cause = cause.__cause__
    return cause or error


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
