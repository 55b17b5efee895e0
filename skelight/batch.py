"""What DataModules, LightningModules and callbacks hand to one another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skelight.geometry.frame import Frame
from skelight.skeleton import Skeleton


@dataclass
class Shape:
    """One prepared shape. All geometry is normalised; `frame` leads back to the input.

    Attributes:
        id: unique within its data set.
        points: (N, 3) float32, ordered so that any prefix is a fair sample.
        labels: (N,) a class per point.
        balls: (N, 4) each point's true medial ball, as centre and radius.
        on_surface: (N,) false for strays and for points on buried surfaces.
        axis: (A, 4) balls that sample the true medial axis.
        joints: (J, 3) true joint positions.
        directions: (N, 3) the true axis's unit direction at each point's ball.
        axis_edges: (E, 2) pairs of rows of `axis`, where that is a curve skeleton.
        forks: (K, 3) true forks, where the rest of the axis is not known.
        fork_angles: (K,) in degrees, between the two branches that leave each fork.
        parts: (N,) each point's part of a human body, from `bodies.parts`.
        leaves: (N,) each point's leaf, by its number; -1 is none.
        leaf_area: (1,) the measured area of all leaves, in the input's units.
        objects: (N,) each point's tree, by its row in `trees`; -1 is none.
        trees: (T, 7) a plot's inventory in `TREE_COLUMNS`, in the input's frame.
        rotations: (20, 3, 3) each joint's true rotation from the T-pose.
        profiles: (K, C) the distances from each community of the shape's graph.
        kernels: (K, K, C) the geodesic kernels between those communities.
    """

    id: str
    category: str
    points: np.ndarray
    frame: Frame
    labels: np.ndarray | None = None
    balls: np.ndarray | None = None
    on_surface: np.ndarray | None = None
    axis: np.ndarray | None = None
    joints: np.ndarray | None = None
    directions: np.ndarray | None = None
    axis_edges: np.ndarray | None = None
    forks: np.ndarray | None = None
    fork_angles: np.ndarray | None = None
    parts: np.ndarray | None = None
    rotations: np.ndarray | None = None
    profiles: np.ndarray | None = None
    kernels: np.ndarray | None = None
    leaves: np.ndarray | None = None
    leaf_area: np.ndarray | None = None
    objects: np.ndarray | None = None
    trees: np.ndarray | None = None


# Those with a row per point, which are sampled along with the points.
POINT_FIELDS = (
    "points",
    "labels",
    "balls",
    "on_surface",
    "directions",
    "parts",
    "leaves",
    "objects",
)
# Those whose first three columns are positions, which move with the points.
POSITION_FIELDS = ("points", "balls", "axis", "joints", "forks")
# Those that describe the shape as a whole.
SHAPE_FIELDS = (
    "axis",
    "axis_edges",
    "joints",
    "forks",
    "fork_angles",
    "rotations",
    "leaf_area",
    "trees",
)
GRAPH_FIELDS = ("profiles", "kernels")


@dataclass
class Batch:
    """Shapes, and their per-point fields stacked to (B, N, ...) for training.

    The tensors are cut to the smallest cloud, so nothing is ever padded. Scoring and prediction
    read `shapes`, which are whole. `prepared` is whatever the module's `batch_preparer` computed
    in the loader, such as neighbour indices: tensors, in any dicts, sequences and dataclasses.
    """

    shapes: tuple[Shape, ...]
    points: Tensor
    labels: Tensor | None = None
    balls: Tensor | None = None
    on_surface: Tensor | None = None
    directions: Tensor | None = None
    parts: Tensor | None = None
    leaves: Tensor | None = None
    objects: Tensor | None = None
    prepared: Any = None

    @classmethod
    def of(cls, shapes: Sequence[Shape]) -> Batch:
        """Stack the per-point fields that all of these shapes have."""
        count = min(len(shape.points) for shape in shapes)
        tensors = {
            name: torch.from_numpy(np.stack([getattr(shape, name)[:count] for shape in shapes]))
            for name in POINT_FIELDS
            if all(getattr(shape, name) is not None for shape in shapes)
        }
        return cls(tuple(shapes), **tensors)

    def to(self, device: torch.device) -> Batch:
        """Move the tensors. Lightning calls this."""
        is_async = torch.device(device).type == "cuda"
        return self._map(lambda tensor: tensor.to(device, non_blocking=is_async))

    def pin_memory(self) -> Batch:
        """Page-lock the tensors, so that they copy to a GPU while it works. Loaders call this."""
        return self._map(Tensor.pin_memory)

    def _map(self, function: Callable[[Tensor], Tensor]) -> Batch:
        return replace(_map_tensors(replace(self, shapes=()), function), shapes=self.shapes)


#: Computes `Batch.prepared` on the CPU, given a generator that is seeded for this batch.
BatchPreparer = Callable[[Batch, np.random.Generator], Any]


def _map_tensors(value: Any, function: Callable[[Tensor], Tensor]) -> Any:
    if isinstance(value, Tensor):
        return function(value)
    if isinstance(value, dict):
        return {key: _map_tensors(item, function) for key, item in value.items()}
    if isinstance(value, list | tuple):
        build = getattr(value, "_make", type(value))  # `_make` builds a named tuple
        return build(_map_tensors(item, function) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        items = {own.name: getattr(value, own.name) for own in fields(value) if own.init}
        return replace(value, **_map_tensors(items, function))
    return value


@dataclass
class Prediction:
    """A module's answer for one shape. Its evaluation steps return a list of them.

    Attributes:
        skeleton: in the shape's normalised frame.
        scores: figures that only the module can compute, such as its loss.
        variants: other answers to score beside it, such as those of an ensemble's other rules.
    """

    shape: Shape
    skeleton: Skeleton
    scores: dict[str, float] = field(default_factory=dict)
    variants: dict[str, Skeleton] = field(default_factory=dict)


@dataclass
class Classification:
    """A classifier's answer for one shape: each class's probability, best first, and its scores."""

    shape: Shape
    probabilities: list[tuple[str, float]]
    scores: dict[str, float] = field(default_factory=dict)


Answer = Prediction | Classification
