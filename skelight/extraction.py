"""From a file, an array or a mesh to a skeleton in its own frame."""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from functools import cache
from os import PathLike
from typing import Any

import numpy as np
import torch

from skelight import __version__
from skelight.curve.model import CurveModel
from skelight.curve.scan import survey_cloud
from skelight.curve.survey import check_height
from skelight.errors import SkelightError
from skelight.geometry.preparation import prepare
from skelight.geometry.up import check_up
from skelight.human.model import HumanModel
from skelight.human.scan import find_body
from skelight.io.sources import opened
from skelight.medial.model import MedialModel
from skelight.skeleton import Skeleton
from skelight.weights import load_weights

KINDS = (CurveModel.kind, MedialModel.kind, HumanModel.kind)


class Extractor:
    """Loads weights once, for many shapes. The arguments are those of `extract`."""

    def __init__(
        self,
        kind: str | None = None,
        weights: str | PathLike[str] | None = None,
        encoder: str | None = None,
    ) -> None:
        if kind is not None and kind not in KINDS:
            raise SkelightError(f"unknown kind {kind!r}; the known ones are {', '.join(KINDS)}")
        self.weights = load_weights(weights or kind or "curve", encoder)
        self.kind = self.weights.model.kind
        if self.kind not in KINDS:
            raise SkelightError(f"{weights}: these weights give no skeleton; they are for classify")
        if kind not in (None, self.kind):
            raise SkelightError(f"{weights}: these are {self.kind} weights, not {kind} ones")
        digest = hashlib.sha256(self.weights.path.read_bytes()).hexdigest()
        self.origin = {
            "skelight": __version__,
            "weights": {"name": self.weights.path.name, "sha256": digest},
        }

    def __call__(
        self,
        source: Any,
        nodes: int | None = None,
        *,
        up: str | None = None,
        tree: bool = False,
        root: Sequence[float] | None = None,
        diameter_at: float | None = None,
    ) -> Skeleton:
        self.check(nodes, up=up, tree=tree, root=root, diameter_at=diameter_at)
        model, preprocessing = self.weights.model, self.weights.preprocessing
        with opened(source) as cloud:
            if isinstance(model, CurveModel):
                skeleton = survey_cloud(model, cloud, tree, up or cloud.up, root, diameter_at)
                place = None if root is None else list(map(float, root))
                settings = {"up": up or cloud.up, "tree": tree, "root": place}
            elif isinstance(model, HumanModel):
                skeleton = find_body(model, preprocessing, cloud, up)
                settings = asdict(preprocessing) | {"rule": model.rule, "joints": model.joints}
            else:
                assert isinstance(model, MedialModel)
                prepared = prepare(cloud, preprocessing)
                found = model.skeleton(torch.from_numpy(prepared.points), nodes)
                skeleton = prepared.frame.restore(found)
                settings = asdict(preprocessing) | asdict(model.steps) | {"nodes": len(found.nodes)}
        skeleton.provenance = deepcopy(self.origin) | {"settings": settings}
        return skeleton

    def check(
        self,
        nodes: int | None,
        *,
        up: str | None,
        tree: bool,
        root: Sequence[float] | None,
        diameter_at: float | None,
    ) -> None:
        """Refuse options that are wrong, or that this kind would ignore."""
        check_up(up)
        if self.kind != "medial" and nodes is not None:
            raise SkelightError(
                f"nodes is for the kind medial; a {self.kind} skeleton picks its own"
            )
        if self.kind != "curve" and (tree or root is not None or diameter_at is not None):
            raise SkelightError("tree, root and diameter_at are for the kind curve")
        if root is not None and not (np.shape(root) == (3,) and np.isfinite(root).all()):
            raise SkelightError(f"the root must be a point x, y, z, not {root}")
        check_height(diameter_at)


def extract(
    source: Any,
    kind: str | None = None,
    *,
    weights: str | PathLike[str] | None = None,
    nodes: int | None = None,
    encoder: str | None = None,
    up: str | None = None,
    tree: bool = False,
    root: Sequence[float] | None = None,
    diameter_at: float | None = None,
) -> Skeleton:
    """The skeleton of one shape, in its frame and units.

    Args:
        source: a path, an (N, 3) array or tensor, a `Cloud`, or a trimesh object.
        kind: `curve`, `medial` or `human`. By default that of `weights`, or else `curve`.
        weights: a checkpoint from your own `fit`, to use instead of the shipped weights.
        nodes: medial only: how many nodes to give; 100 with the shipped weights.
        encoder: the class path of your own encoder, if the checkpoint was trained with one.
        up: `x`, `y` or `z`, for roots and heights. By default Y for a glTF file, and else Z.
            The kind human finds it.
        tree: curve only: leave loops open, so that each object is a rooted tree.
        root: curve only: a point at or near the root, in place of the lowest thick end.
        diameter_at: curve only: the height above the base at which tables give the diameter.
    """
    own = weights is not None or encoder is not None
    extractor = Extractor(kind, weights, encoder) if own else _shipped(kind or "curve")
    return extractor(source, nodes, up=up, tree=tree, root=root, diameter_at=diameter_at)


@cache
def _shipped(kind: str) -> Extractor:
    return Extractor(kind)
