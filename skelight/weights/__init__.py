"""One loader for shipped weights and for checkpoints. It runs no code from the file."""

import hashlib
import json
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import safe_open

from skelight.classifier.model import ClassifierModel
from skelight.curve.model import CurveModel
from skelight.errors import SkelightError, error_context, unreadable_as
from skelight.geometry.preparation import Preprocessing
from skelight.human.model import HumanModel
from skelight.medial.model import MedialModel
from skelight.nets.loading import is_own_encoder
from skelight.nets.model import Model

RECORD_KEY = "skelight"
RECORD_VERSION = 1
MODELS: dict[str, type[Model]] = {
    model.kind: model for model in (CurveModel, MedialModel, HumanModel, ClassifierModel)
}
_STATE_PREFIX = "model."


@dataclass
class Weights:
    """A model in evaluation mode, the preprocessing that it was trained with, and its file."""

    model: Model
    preprocessing: Preprocessing
    path: Path


def locate(weights: str | PathLike[str]) -> Path:
    """The path of a kind's shipped weights if given its name, and else the path given."""
    return (
        Path(__file__).with_name(f"{weights}.safetensors") if weights in MODELS else Path(weights)
    )


def identify(path: Path) -> dict[str, str]:
    """A file of weights as a result's provenance names it."""
    return {"name": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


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
        needed = _encoder_of(record["model"])
        if encoder not in (None, needed):
            raise SkelightError(f"it was trained with the encoder {needed}, not {encoder}")
        if encoder is None and needed and not is_own_encoder(needed):
            raise SkelightError(
                f"it needs the class {needed} from outside skelight. If you trust that code, "
                f"name it: --encoder {needed}"
            )
        with torch.random.fork_rng(devices=[]):  # building layers would move the caller's seed
            model = MODELS[record["kind"]].from_arguments(record["model"])
        state = contents["state_dict"]
        model.load_state_dict({key.removeprefix(_STATE_PREFIX): state[key] for key in state})
        return Weights(model.eval(), Preprocessing(**record["preprocessing"]), path)


def start_from(network: torch.nn.Module, weights: str, encoder: str) -> None:
    """Copy a file's point network into `network`, which was built with that encoder."""
    start = _trusted(weights, encoder)
    try:
        network.load_state_dict(start.get_submodule("points").state_dict())
    except (RuntimeError, AttributeError) as error:
        raise _another_network(weights, start.arguments) from error


def start_members(model: HumanModel, files: list[str]) -> None:
    """Give an ensemble the members of these files, with their scores."""
    wanted = model.arguments["points"]
    starts = [_trusted(weights, wanted["encoder"]) for weights in files]
    for weights, start in zip(files, starts, strict=True):
        if start.arguments["points"] != wanted:
            raise _another_network(weights, start.arguments)
    model.members = torch.nn.ModuleList(
        m for s in starts for m in s.get_submodule("members").children()
    )
    model.scores = torch.cat([start.get_buffer("scores") for start in starts], dim=1)
    model.train()


def start_branches(model: ClassifierModel, weights: str) -> list[str]:
    """Give a classifier the file's classes, and the branches that both have. Returns those."""
    start = _trusted(weights, _encoder_of(model.arguments))
    if not isinstance(start, ClassifierModel):
        raise _another_network(weights, start.arguments)
    shared = [name for name in model.branches if name in start.branches]
    if not shared or any(start.arguments[name] != model.arguments[name] for name in shared):
        raise _another_network(weights, start.arguments)
    model.name_classes(start.classes)
    for name in shared:
        model.branches[name].load_state_dict(start.branches[name].state_dict())
    if list(start.branches) == list(model.branches):
        model.trust.copy_(start.trust)
    return shared


def _trusted(weights: str, encoder: str | None) -> Model:
    """The file's model. The encoder that the user named for training may be imported."""
    if encoder is None or is_own_encoder(encoder):
        return load_weights(weights).model
    arguments = read_checkpoint(locate(weights))[RECORD_KEY]["model"]
    if _encoder_of(arguments) not in (encoder, None):
        raise _another_network(weights, arguments)
    return load_weights(weights, _encoder_of(arguments)).model


def _encoder_of(arguments: dict[str, Any]) -> str | None:
    return (arguments["points"] or {}).get("encoder")


def _another_network(weights: str, arguments: dict[str, Any]) -> SkelightError:
    return SkelightError(
        f"the weights {weights} belong to another network: {arguments['points']}. To train "
        "yours from scratch, add --model.weights=null; to start from these, keep their network."
    )
