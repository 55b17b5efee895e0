"""From a file, an array or a mesh to its likely classes."""

from functools import cache
from os import PathLike
from typing import Any

from skelight.batch import Shape
from skelight.classifier.model import ClassifierModel, Evidence
from skelight.errors import SkelightError
from skelight.geometry.preparation import Preprocessing, prepare
from skelight.geometry.up import check_up
from skelight.io.sources import opened
from skelight.kernel.graph_features import graph_features
from skelight.runtime.devices import device_named
from skelight.weights import load_weights

_DENSER = 8  # times the usual points are taken where most may lie on a floor


class Classifier:
    """Loads weights once, for many shapes. The arguments are those of `classify`."""

    def __init__(
        self,
        weights: str | PathLike[str] | None = None,
        encoder: str | None = None,
        device: str = "cpu",
    ) -> None:
        loaded = load_weights(weights or ClassifierModel.kind, encoder)
        if not isinstance(loaded.model, ClassifierModel):
            raise SkelightError(f"{weights}: these are {loaded.model.kind} weights, for extract")
        self.model, self.preprocessing = loaded.model, loaded.preprocessing
        self.model.to(device_named(device))

    def __call__(self, source: Any, up: str | None = None) -> list[tuple[str, float]]:
        return self.model.ranked(self.evidence(source, up))

    def evidence(self, source: Any, up: str | None = None) -> Evidence:
        """Each branch's scores, and what was taken as up and as a floor."""
        check_up(up)
        count = self.preprocessing.points
        with opened(source) as cloud:
            up = up or (None if self.model.any_pose else cloud.up)
            prepared = prepare(cloud, self.preprocessing)
            graph = graph_features(prepared.points, self.model.graph) if self.model.graph else {}
            more = Preprocessing(count and _DENSER * count, "random")
            return self.model.evidence(
                Shape("", "", prepared.points, prepared.frame, **graph),
                up,
                count or len(prepared.points),
                lambda: prepare(cloud, more).points,
            )


def classify(
    source: Any,
    up: str | None = None,
    *,
    weights: str | PathLike[str] | None = None,
    encoder: str | None = None,
    device: str = "cpu",
) -> list[tuple[str, float]]:
    """Every class of one object with its probability, best first.

    The first is `unknown` for an object that is like none of the classes.

    Args:
        source: a path, an (N, 3) array or tensor, a `Cloud`, or a trimesh object.
        up: `x`, `y` or `z`. By default it is found, so the object may lie in any pose.
        weights: a checkpoint from your own `fit`, in place of the shipped ModelNet40 weights.
        encoder: the class path of your own encoder, if the checkpoint was trained with one.
        device: where the network runs, such as `cuda` or `mps`.
    """
    own = weights is not None or encoder is not None
    return (Classifier(weights, encoder, device) if own else _shipped(device))(source, up)


@cache
def _shipped(device: str) -> Classifier:
    return Classifier(device=device)
