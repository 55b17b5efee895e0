"""From a file, an array or a mesh to a skeleton in its own frame."""

from collections.abc import Sequence
from copy import copy, deepcopy
from functools import cache, cached_property
from os import PathLike
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from skelight import __version__
from skelight.core.cloud import Cloud
from skelight.core.options import ExtractOptions
from skelight.core.organs import columns_of
from skelight.core.survey import check_height
from skelight.core.units import metres_per
from skelight.errors import SkelightError
from skelight.geometry.up import check_up
from skelight.io.sources import opened
from skelight.kinds import KINDS, SKELETON_OPTIONS, identify, locate
from skelight.skeleton import Skeleton

if TYPE_CHECKING:
    from skelight.nets.model import SkeletonModel
    from skelight.weights import Weights


class Extractor:
    """Loads weights once, for many shapes. The arguments are those of `extract`."""

    def __init__(
        self,
        kind: str | None = None,
        weights: str | PathLike[str] | None = None,
        encoder: str | None = None,
        device: str = "cpu",
    ) -> None:
        if kind is not None and kind not in SKELETON_OPTIONS:
            known = ", ".join(SKELETON_OPTIONS)
            raise SkelightError(f"unknown kind {kind!r}; the known ones are {known}")
        self.kind, self.is_own = kind or "curve", weights is not None
        self._path, self._encoder, self._device = locate(weights or self.kind), encoder, device
        if self.is_own or encoder or device != "cpu":  # what the user named is checked at once
            self.kind = self.weights.model.kind
        if self.kind not in SKELETON_OPTIONS:
            raise SkelightError(f"{weights}: these weights give no skeleton; they are for classify")
        if kind not in (None, self.kind):
            raise SkelightError(f"{weights}: these are {self.kind} weights, not {kind} ones")
        self.origin = {"skelight": __version__, "weights": identify(self._path)}

    @cached_property
    def weights(self) -> Weights:
        """Loaded on first use, since a forest, or a folder that is up to date, needs no torch."""
        from skelight.runtime.devices import device_named
        from skelight.weights import load_weights

        weights = load_weights(self._path, self._encoder)
        weights.model.to(device_named(self._device))
        return weights

    def __call__(
        self,
        source: Any,
        nodes: int | None = None,
        *,
        unit: str | None = None,
        columns: str | Sequence[str | int] | None = None,
        **options: Any,
    ) -> Skeleton:
        chosen = ExtractOptions(nodes=nodes, **options)
        self.check(chosen)
        metres_per(unit)
        with opened(source, columns, columns_of(chosen.labels)) as cloud:
            cloud, doubts = _with_unit(cloud, unit)
            skeleton = self._skeleton(cloud, chosen)
        skeleton.unit = cloud.unit
        skeleton.warnings = [*doubts, *skeleton.warnings]
        skeleton.provenance = deepcopy(self.origin) | skeleton.provenance
        return skeleton

    def check(self, options: ExtractOptions) -> None:
        """Refuse options that are wrong, or that this kind would ignore."""
        for name in options.given():
            if name not in SKELETON_OPTIONS[self.kind]:
                kinds = " or ".join(k for k, taken in SKELETON_OPTIONS.items() if name in taken)
                raise SkelightError(f"{name} is for the kind {kinds}, not {self.kind}")
        check_up(options.up)
        check_height(options.diameter_at)
        columns_of(options.labels)
        root = options.root
        if root is not None and not (np.shape(root) == (3,) and np.isfinite(root).all()):
            raise SkelightError(f"the root must be a point x, y, z, not {root}")

    def _skeleton(self, cloud: Cloud, options: ExtractOptions) -> Skeleton:
        first = KINDS[self.kind].without_network
        if first and (found := resolve_name(first)(cloud, options, self.is_own)):
            return cast(Skeleton, found)
        model = cast("SkeletonModel", self.weights.model)
        return model.extract(cloud, self.weights.preprocessing, options)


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
    labels: str | None = None,
    unit: str | None = None,
    columns: str | Sequence[str | int] | None = None,
    device: str = "cpu",
) -> Skeleton:
    """The skeleton of one shape, in its frame and units.

    Args:
        source: a path, an (N, 3) array or tensor, a `Cloud`, or a trimesh object.
        kind: `curve`, `medial` or `human`. By default that of `weights`, or else `curve`.
        weights: a checkpoint from your own `fit`, to use instead of the shipped weights.
        nodes: medial only: how many nodes to give; 100 with the shipped weights.
        encoder: the class path of your own encoder, if the checkpoint was trained with one.
        up: `x`, `y` or `z`, for roots and heights. The kinds curve and human find it where
            the scan shows it; otherwise it is Y for a glTF file, and else Z.
        tree: curve only: leave loops open, so that each object is a rooted tree. A bare tree is
            then modelled as a forester would, as leafy trees and plots always are.
        root: curve only: a point at or near the root, in place of the lowest thick end.
        diameter_at: curve only: the height above the base at which tables give the diameter.
        labels: curve only: a column, or an attribute of a `Cloud`, that labels stems and leaves.
        unit: of the scan's coordinates, such as `m`, `cm` or `mm`. By default the file's, if its
            format has one. Nothing is rescaled: the result is labelled with it.
        columns: those of a text or NumPy table that hold x, y and z, as `read` takes them.
        device: where the network runs, such as `cuda` or `mps`.
    """
    own = weights is not None or encoder is not None
    extractor = (
        Extractor(kind, weights, encoder, device) if own else _shipped(kind or "curve", device)
    )
    return extractor(
        source,
        nodes,
        unit=unit,
        columns=columns,
        up=up,
        tree=bool(tree),
        root=root,
        diameter_at=diameter_at,
        labels=labels,
    )


@cache
def _shipped(kind: str, device: str) -> Extractor:
    return Extractor(kind, device=device)


def _with_unit(cloud: Cloud, unit: str | None) -> tuple[Cloud, list[str]]:
    """The cloud in the unit that the user gave, and a warning if its file has another.

    A coordinate reference system is surveyed, so it prevails. What a mesh format declares is
    often only its exporter's default, so there the user does.
    """
    if unit is None or unit == cloud.unit:
        return cloud, []
    labelled = copy(cloud)
    labelled.unit = cloud.unit if cloud.crs and cloud.unit else unit
    doubt = f"The file is in {cloud.unit}, but {unit} was given; {labelled.unit} is used."
    return labelled, [doubt] if cloud.unit else []
