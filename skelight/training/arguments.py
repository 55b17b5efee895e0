"""Rewriting the training commands' arguments before LightningCLI parses them."""

import json
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

import yaml

from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.training.run_folder import CONFIG_KEY
from skelight.weights import read_checkpoint

_OF_ONE_COMMAND = ("ckpt_path", "weights_only", "name")
# Class paths that the configs and checkpoints of earlier releases hold, and today's for each.
_MOVED_CLASSES = {"skelight.cli.sharding.": "skelight.training.sharding."}


def packaged_configs() -> dict[str, Path]:
    """Each packaged config's file, by the name that `--config` takes."""
    root = Path(str(files("skelight.configs")))
    return {
        path.relative_to(root).with_suffix("").as_posix(): path
        for path in sorted(root.rglob("*.yaml"))
        if path.parent.name != "sweeps"  # those are for `wandb sweep`
    }


def expand(arguments: list[str]) -> list[str]:
    """Resolve the names of packaged configs, and put a checkpoint's own config first.

    Being first, it yields to every config and value that the user gives.
    """
    command, *given = arguments
    words: list[str] = []
    for word in given:
        words += word.split("=", 1) if word.startswith(("--config=", "--ckpt_path=")) else [word]
    first: list[str] = []
    for index, (option, value) in enumerate(pairwise(list(words)), 1):
        if option in ("--config", "-c"):
            words[index] = _current(_config_path(value))
        elif option == "--ckpt_path" and value != "null":
            first = ["--config", _saved_config(Path(value), command)]
    return [command, *first, *words]


def _config_path(name: str) -> str:
    if Path(name).is_file():
        return name
    known = packaged_configs()
    if (path := known.get(name.removesuffix(".yaml"))) is None:
        raise SkelightError(f"no config {name}. The packaged ones are:\n  " + "\n  ".join(known))
    return str(path)


def _current(path: str) -> str:
    """The path of a config or, if it names classes that have moved, its migrated text."""
    with error_context(path), unreadable_as("a config"):
        text = Path(path).read_text()
    return path if (migrated := _migrated(text)) == text else migrated


def _migrated(config: str) -> str:
    for old, new in _MOVED_CLASSES.items():
        config = config.replace(old, new)
    return config


def _saved_config(checkpoint: Path, command: str) -> str:
    config = yaml.safe_load(_migrated(read_checkpoint(checkpoint).get(CONFIG_KEY, "{}")))
    for key in _OF_ONE_COMMAND:
        config.pop(key, None)
    if command != "fit":  # scoring a checkpoint must not go online because its training did
        config.get("trainer", {}).pop("logger", None)
    return json.dumps(config)
