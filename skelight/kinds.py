"""The kinds of model, in one table, and their files of weights.

Classes and functions are given by their paths, so that a command imports only the method that it
runs. Torch alone takes longer to import than a small scan takes to extract.
"""

import hashlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path


@dataclass(frozen=True)
class Kind:
    """A kind of model, by the name that records and shipped weights have.

    Attributes:
        model: the path of its class.
        options: the fields of `ExtractOptions` that it accepts, or None if it gives no skeleton.
        without_network: the path of a function that is offered each cloud first. It takes the
            cloud, the options and whether the weights are the user's, and may return a skeleton.
    """

    model: str
    options: frozenset[str] | None = None
    without_network: str | None = None


KINDS = {
    "curve": Kind(
        "skelight.curve.model:CurveModel",
        frozenset({"up", "tree", "root", "diameter_at", "labels"}),
        without_network="skelight.forest.method:extract_trees",
    ),
    "medial": Kind("skelight.medial.model:MedialModel", frozenset({"up", "nodes"})),
    "human": Kind("skelight.human.model:HumanModel", frozenset({"up"})),
    "classifier": Kind("skelight.classifier.model:ClassifierModel"),
}
SKELETON_OPTIONS = {name: kind.options for name, kind in KINDS.items() if kind.options is not None}


def locate(weights: str | PathLike[str]) -> Path:
    """The path of a kind's shipped weights if given its name, and else the path given."""
    shipped = Path(__file__).with_name("weights")
    return shipped / f"{weights}.safetensors" if weights in KINDS else Path(weights)


def identify(path: Path) -> dict[str, str]:
    """A file of weights as a result's provenance names it."""
    return {"name": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
