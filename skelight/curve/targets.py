"""Cells to train on, what the network should say of them, and its losses."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from skelight.batch import POSITION_FIELDS, Batch, Shape
from skelight.core.labels import Label
from skelight.curve.network import CoarsePrediction, RefinedPrediction, alignment_of
from skelight.curve.resolution import LEAF_DETAIL, LEAST_MEAN_COUNT, SIDE_SHARE, halvings
from skelight.errors import SkelightError
from skelight.geometry.octree import Cells, Octree
from skelight.nets.cell_graphs import CellLevel, pyramid_of, stack_pyramids
from skelight.runtime.jit import compiled

_WOOD, _LEAF, _STRAY = int(Label.WOOD), int(Label.LEAF), int(Label.STRAY)
_LEAF_WEIGHT = 0.3  # of a leaf's cell against a stem's, in the losses on geometry
_LEAST_CELLS = 100  # a shape with fewer cells of a kind counts for less
_LANDMARK = 2.2  # in sizes: how near a tip or a junction a vote counts as being at it
_OVERDIVIDED = 0.3  # of the shapes
_LOSS_WEIGHTS = {
    "offset": 1.0,
    "radius": 0.4,
    "direction": 0.25,
    "label": 0.8,
    "landmark": 0.7,
    "error": 0.04,
    "detail": 0.15,
    "coarse": 0.4,
}
_NO_DETAIL = 4.0  # in sides: for cells of ground and of strays


@dataclass
class Targets:
    """The truth per cell, in the shapes and units of the predictions.

    The weights (N,) of each shape sum to 1: over all its cells, over those on an axis or a midrib,
    and over those of wood.
    """

    labels: Tensor
    offsets: Tensor
    radii: Tensor
    directions: Tensor
    detail: Tensor
    landmarks: Tensor
    cell_weights: Tensor
    axis_weights: Tensor
    wood_weights: Tensor


def prepare_batch(
    batch: Batch, rng: np.random.Generator, most: int, levels: int, views: int = 1
) -> tuple[list[CellLevel], Targets]:
    """One pyramid of that many `levels` over all the batch's shapes, and its cells' targets.

    Each shape is used `views` times: as it is, and then under random rotations. That is cheaper
    than generating another shape.
    """
    rotated = [_rotated(shape, rng) for shape in batch.shapes for _ in range(views - 1)]
    divided = (training_cells(shape, most, rng) for shape in (*batch.shapes, *rotated))
    cells, targets = zip(*divided, strict=True)
    return stack_pyramids([pyramid_of(own, levels) for own in cells]), _joined(targets)


def training_cells(shape: Shape, most: int, rng: np.random.Generator) -> tuple[Cells, Targets]:
    """About `most` cells, as `resolution` might leave them at any stage, but divided by the truth.

    Some are divided too finely, or the network would take fine cells as the sign of a leaf, and
    divide them further. Only a part of those shapes is kept. Points whose direction is zero teach
    only their label, and a shape without a true skeleton teaches no tips and forks.
    """
    if shape.balls is None or shape.directions is None or shape.labels is None:
        raise SkelightError(
            f"{shape.id} has no true balls, directions and labels to learn from; to learn from "
            "point labels alone, use --config axis_field/folder"
        )
    octree = Octree(shape.points.astype(float))
    balls, labels = octree.frame.normalise(octree.gather(shape.balls)), octree.gather(shape.labels)
    directions = octree.gather(shape.directions).astype(float)
    cells = octree.even_cells(round(most * 0.15 ** rng.random()), LEAST_MEAN_COUNT)
    overdivided = rng.random() < _OVERDIVIDED
    strictness = rng.uniform(0.3, 1.8) if overdivided else rng.uniform(-0.5, 0.6)
    for _ in range(6 if overdivided else rng.choice([0, 1, 2, 6, 6, 6])):
        detail = np.log(_detail(cells.starts, cells.sides, labels, balls))
        wanted = halvings(cells, detail - strictness + rng.normal(0, 0.12, len(cells)))
        finer = octree.split(cells, wanted)
        if len(finer) == len(cells) or len(finer) > (6 if overdivided else 1.6) * most:
            break
        cells = finer
    kinds, feet, along = _majority(
        cells.starts, cells.means, octree.points, labels, balls, directions
    )
    landmarks, has_axis = [np.zeros(len(cells))] * 2, False
    if shape.axis is not None and shape.axis_edges is not None:
        nodes, degrees = octree.frame.normalise(shape.axis), np.bincount(shape.axis_edges.flat)
        tips_and_forks, has_axis = (nodes[degrees == 1, :3], nodes[degrees > 2, :3]), True
        landmarks = [_nearness(feet, cells.sides, positions) for positions in tips_and_forks]
    measured = {
        "offsets": (feet[:, :3] - cells.means) / cells.sides[:, None],
        "radii": feet[:, 3] / cells.sides,
        "directions": along,
        "detail": _detail(cells.starts, cells.sides, labels, balls),
        "landmarks": np.column_stack(landmarks),
    }
    gaps = cdist(cells.means, rng.choice(cells.means, 1))[:, 0]
    kept = np.sort(np.argsort(gaps)[: most if overdivided else None])
    # Real scans may be far denser than it pays to generate.
    density = round(30 ** rng.random()) if rng.random() < 0.15 else 1
    is_wood, is_leaf = kinds[kept] == _WOOD, kinds[kept] == _LEAF
    on_axis = (is_wood + _LEAF_WEIGHT * is_leaf) * along[kept].any(axis=1)
    arrays = {name: values[kept] for name, values in measured.items()} | {
        "cell_weights": np.full(len(kept), 1 / len(kept)),
        "axis_weights": on_axis / max(on_axis.sum(), _LEAST_CELLS),
        "wood_weights": has_axis * is_wood / max(is_wood.sum(), _LEAST_CELLS),
    }
    tensors = {name: torch.tensor(values, dtype=torch.float32) for name, values in arrays.items()}
    cropped = Cells(
        codes=cells.codes[kept],
        depths=cells.depths[kept],
        counts=density * cells.counts[kept],
        means=cells.means[kept],
        covariances=cells.covariances[kept],
    )
    return cropped, Targets(labels=torch.tensor(kinds[kept]), **tensors)


def field_losses(
    coarse: CoarsePrediction, refined: RefinedPrediction, targets: Targets
) -> dict[str, Tensor]:
    """Each term's mean over shapes, and their weighted sum as `loss`.

    Offsets are in units of the true radius plus half a side.
    """
    weights = targets.axis_weights

    def misses(prediction: CoarsePrediction | RefinedPrediction) -> Tensor:
        squares = (prediction.offsets - targets.offsets).square().sum(dim=1)
        return (squares / (targets.radii + 0.5) ** 2 + 1e-5).sqrt()

    def radius_loss(prediction: CoarsePrediction | RefinedPrediction) -> Tensor:
        return weights @ (prediction.log_radii - targets.radii.clamp_min(0.02).log()).abs()

    def label_loss(prediction: CoarsePrediction | RefinedPrediction) -> Tensor:
        losses = functional.cross_entropy(prediction.logits, targets.labels, reduction="none")
        return targets.cell_weights @ losses

    missed = misses(refined)
    misaligned = (refined.alignments - alignment_of(targets.directions)).square().sum(dim=1)
    excess = coarse.log_detail - targets.detail.clamp(0.05, _NO_DETAIL).log()
    landmark_losses = functional.binary_cross_entropy_with_logits(
        refined.landmarks, targets.landmarks, reduction="none"
    )
    terms = {
        "offset": weights @ missed.log1p(),
        "radius": radius_loss(refined),
        "direction": weights @ (misaligned + 1e-4).sqrt(),
        "label": label_loss(refined),
        "landmark": targets.wood_weights @ landmark_losses.sum(dim=1),
        "error": weights @ (refined.log_errors - (missed.detach() + 0.02).log()).abs(),
        # Missing a twig costs more than a needless split.
        "detail": targets.cell_weights @ (excess.abs() + 0.3 * excess),
        "coarse": weights @ misses(coarse).log1p()
        + 0.3 * radius_loss(coarse)
        + label_loss(coarse) / 2,
    }
    terms["loss"] = torch.stack([_LOSS_WEIGHTS[name] * terms[name] for name in terms]).sum()
    shapes = targets.cell_weights.sum()
    return {name: term / shapes for name, term in terms.items()}


def _rotated(shape: Shape, rng: np.random.Generator) -> Shape:
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    moved: dict[str, Any] = {
        name: rows @ matrix[: rows.shape[1], : rows.shape[1]]
        for name in (*POSITION_FIELDS, "directions")
        if (rows := getattr(shape, name)) is not None
    }
    return replace(shape, **moved)


def _joined(targets: Sequence[Targets]) -> Targets:
    names = [column.name for column in fields(Targets)]
    return Targets(**{name: torch.cat([getattr(own, name) for own in targets]) for name in names})


def _nearness(feet: np.ndarray, sides: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(N,) 1 within about `_LANDMARK` sizes of one of the positions, and soon 0 beyond."""
    gaps = cdist(feet[:, :3], positions).min(axis=1, initial=np.inf)
    return 1 / (1 + (gaps / (_LANDMARK * np.maximum(feet[:, 3], SIDE_SHARE * sides))) ** 6)


@compiled()
def _detail(
    starts: np.ndarray, sides: np.ndarray, labels: np.ndarray, balls: np.ndarray
) -> np.ndarray:
    """The second smallest radius in each cell, in sides: one point alone cannot be told apart."""
    detail = np.empty(len(sides))
    for cell in range(len(sides)):
        least = second = _NO_DETAIL * sides[cell]
        for row in range(starts[cell], starts[cell + 1]):
            if labels[row] <= _LEAF:
                radius = balls[row, 3] * (LEAF_DETAIL if labels[row] == _LEAF else 1.0)
                least, second = min(least, radius), min(second, max(least, radius))
        detail[cell] = (second if starts[cell + 1] - starts[cell] > 2 else least) / sides[cell]
    return detail


@compiled()
def _majority(
    starts: np.ndarray,
    means: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    balls: np.ndarray,
    directions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's commonest label, and the mean ball of the tube that passes nearest its mean."""
    kinds, along = np.empty(len(means), np.int64), np.empty((len(means), 3))
    feet, tally = np.zeros((len(means), 4)), np.empty(_STRAY + 1)
    for cell in range(len(means)):
        members = range(starts[cell], starts[cell + 1])
        tally[:] = 0
        for row in members:
            tally[labels[row]] += 0.6 if labels[row] == _STRAY else 1.0
        kind = kinds[cell] = tally.argmax()
        chosen, nearest, count = 0, np.inf, 0
        for row in members:
            gap = 0.0
            for axis in range(3):
                gap += (points[row, axis] - means[cell, axis]) ** 2
            if labels[row] == kind and gap < nearest:
                chosen, nearest = row, gap
        along[cell] = directions[chosen]
        for row in members:
            squared = ahead = aligned = 0.0
            for axis in range(3):
                step = balls[row, axis] - balls[chosen, axis]
                squared, ahead = squared + step * step, ahead + step * along[cell, axis]
                aligned += directions[row, axis] * along[cell, axis]
            beside = squared - ahead * ahead > 0.3 * balls[chosen, 3] ** 2 + 0.03 * squared
            if row == chosen or (labels[row] == kind and abs(aligned) > 0.9 and not beside):
                count += 1
                for column in range(4):
                    feet[cell, column] += (balls[row, column] - feet[cell, column]) / count
    return kinds, feet, along
