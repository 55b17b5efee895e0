"""From a file, an array or a mesh to a skeleton in its own frame."""

import hashlib
from contextlib import nullcontext
from dataclasses import asdict
from functools import cache
from os import PathLike
from typing import Any

import numpy as np
import torch

from skelight import __version__
from skelight.cloud import Cloud
from skelight.errors import SkelightError, blaming
from skelight.geometry.preparation import prepare
from skelight.io import read
from skelight.io.arrays import from_array
from skelight.io.meshes import from_trimesh
from skelight.skeleton import Skeleton
from skelight.weights import MODELS, load_weights


class Extractor:
    """Loads weights once, for many shapes. The arguments are those of `extract`."""

    def __init__(
        self,
        kind: str | None = None,
        weights: str | PathLike[str] | None = None,
        encoder: str | None = None,
    ) -> None:
        source = weights or kind
        if source is None or (kind is not None and kind not in MODELS):
            raise SkelightError(f"give weights, or a kind out of: {', '.join(MODELS)}")
        self.weights = load_weights(source, encoder)
        self._digest = hashlib.sha256(self.weights.path.read_bytes()).hexdigest()

    def __call__(self, source: Any, nodes: int | None = None) -> Skeleton:
        model, preprocessing = self.weights.model, self.weights.preprocessing
        with blaming(source) if isinstance(source, str | PathLike) else nullcontext():
            prepared = prepare(as_cloud(source), preprocessing)
        skeleton = prepared.frame.restore(model.skeleton(torch.from_numpy(prepared.points), nodes))
        skeleton.provenance = {
            "skelight": __version__,
            "weights": {"name": self.weights.path.name, "sha256": self._digest},
            "settings": asdict(preprocessing)
            | asdict(model.steps)
            | {"nodes": len(skeleton.nodes)},
        }
        return skeleton


def extract(
    source: Any,
    kind: str | None = None,
    *,
    weights: str | PathLike[str] | None = None,
    nodes: int | None = None,
    encoder: str | None = None,
) -> Skeleton:
    """The skeleton of one shape, in its frame and units.

    Args:
        source: a path, an (N, 3) array or tensor, a `Cloud`, or a trimesh object.
        kind: `medial`, to use the shipped weights.
        weights: a checkpoint from your own `fit`, to use instead.
        nodes: how many nodes to give; 100 with the shipped weights.
        encoder: the class path of your own encoder, if the checkpoint was trained with one.
    """
    own = weights is not None or encoder is not None
    return (Extractor(kind, weights, encoder) if own else _shipped(kind))(source, nodes)


def as_cloud(source: Any) -> Cloud:
    if isinstance(source, Cloud):
        return source
    if isinstance(source, str | PathLike):
        return read(source)
    if isinstance(source, torch.Tensor):
        return from_array(source.detach().cpu().double().numpy())
    if any(base.__module__ == "trimesh.parent" for base in type(source).__mro__):
        return from_trimesh(source)
    return from_array(np.asarray(source))


@cache
def _shipped(kind: str | None) -> Extractor:
    return Extractor(kind)
