"""One loader for shipped weights and for checkpoints. It runs no code from the file."""

import json
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from pickle import UnpicklingError
from pkgutil import resolve_name
from typing import Any

import torch
from safetensors import safe_open

from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.geometry.preparation import Preprocessing
from skelight.kinds import KINDS, locate
from skelight.nets.loading import is_own_encoder
from skelight.nets.model import Model

RECORD_KEY = "skelight"
RECORD_VERSION = 1
_STATE_PREFIX = "model."


@dataclass
class Weights:
    """A model in evaluation mode, the preprocessing that it was trained with, and its file."""

    model: Model
    preprocessing: Preprocessing
    path: Path


def make_record(model: Model, preprocessing: Preprocessing) -> dict[str, Any]:
    """All that inference needs beside the tensors, as plain values."""
    return {
        "version": RECORD_VERSION,
        "kind": model.kind,
        "model": model.arguments,
        "preprocessing": asdict(preprocessing),
    }


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint's contents, with at least its record and `state_dict`."""
    with error_context(path), unreadable_as("weights"):
        path.stat()
        if path.suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                contents = {key: json.loads(text) for key, text in (file.metadata() or {}).items()}
                contents["state_dict"] = file.get_tensors()
        else:
            try:
                contents = torch.load(path, "cpu", weights_only=True)
            except UnpicklingError as error:  # torch's own message advises loading it unsafely
                raise SkelightError("it is not a checkpoint of plain tensors and values") from error
        if not isinstance(contents, dict) or RECORD_KEY not in contents:
            raise SkelightError("it was not written by skelight")
        if (version := contents[RECORD_KEY]["version"]) > RECORD_VERSION:
            raise SkelightError(f"its record has version {version}; upgrade skelight")
        return contents


def load_weights(weights: str | PathLike[str], encoder: str | None = None) -> Weights:
    """Load a file, or a kind's shipped weights. `encoder` permits importing that outside class."""
    path = locate(weights)
    contents = read_checkpoint(path)
    with error_context(path), unreadable_as("weights"):
        record = contents[RECORD_KEY]
        needed = encoder_of(record["model"])
        if encoder not in (None, needed):
            raise SkelightError(f"it was trained with the encoder {needed}, not {encoder}")
        if encoder is None and needed and not is_own_encoder(needed):
            raise SkelightError(
                f"it needs the class {needed} from outside skelight. If you trust that code, "
                f"name it: --encoder {needed}"
            )
        model_class: type[Model] = resolve_name(KINDS[record["kind"]].model)
        with torch.random.fork_rng(devices=[]):  # building layers would move the caller's seed
            model = model_class.from_arguments(record["model"])
        state = contents["state_dict"]
        model.load_state_dict({key.removeprefix(_STATE_PREFIX): state[key] for key in state})
        return Weights(model.eval(), Preprocessing(**record["preprocessing"]), path)


def encoder_of(arguments: dict[str, Any]) -> str | None:
    """The class path of the encoder in a model's arguments, if it has a point network."""
    return (arguments["points"] or {}).get("encoder")
