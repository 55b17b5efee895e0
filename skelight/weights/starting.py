"""Starting a training run from stored weights."""

from typing import Any

import torch

from skelight.classifier.model import ClassifierModel
from skelight.errors import SkelightError
from skelight.human.model import HumanModel
from skelight.kinds import locate
from skelight.nets.loading import is_own_encoder
from skelight.nets.model import Model
from skelight.weights import RECORD_KEY, encoder_of, load_weights, read_checkpoint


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
    start = _trusted(weights, encoder_of(model.arguments))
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
    if encoder_of(arguments) not in (encoder, None):
        raise _another_network(weights, arguments)
    return load_weights(weights, encoder_of(arguments)).model


def _another_network(weights: str, arguments: dict[str, Any]) -> SkelightError:
    return SkelightError(
        f"the weights {weights} belong to another network: {arguments['points']}. To train "
        "yours from scratch, add --model.weights=null; to start from these, keep their network."
    )
