"""Cells to train on, what the network should say of them, and its losses."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor
from torch.nn import functional

from skelight.batch import Shape
from skelight.core.labels import Label
from skelight.curve.network import Draft, Field, alignment_of
from skelight.curve.resolution import LEAF_DETAIL, LEAST_MEAN_COUNT, SIDE_SHARE, halvings
from skelight.errors import SkelightError
from skelight.geometry.octree import Cells, Octree
from skelight.runtime.jit import compiled

_WOOD, _LEAF, _STRAY = int(Label.WOOD), int(Label.LEAF), int(Label.STRAY)
_LEAF_WEIGHT = 0.25
_LANDMARK = 2.2
_OVERDONE = 0.3  # of the shapes
_NO_DETAIL = 4.0  # in sides: for cells of ground and of strays


@dataclass
class Targets:
    """Per cell, as in `Draft`."""

    labels: Tensor
    offsets: Tensor
    radii: Tensor
    directions: Tensor
    detail: Tensor
    landmarks: Tensor


def training_cells(shape: Shape, most: int, device: torch.device) -> tuple[Cells, Targets]:
    """Cells as `resolution` might leave them at any stage, but divided by the truth.

    Some are divided too finely, or the network would take fine cells as the sign of a leaf, and
    divide them further. Only a part of those shapes is kept.
    """
    if shape.balls is None or shape.directions is None or shape.labels is None:
        raise SkelightError(f"{shape.id} has no true balls, directions and labels to learn from")
    if shape.axis is None or shape.axis_edges is None:
        raise SkelightError(f"{shape.id} has no true curve skeleton to learn from")
    rng = np.random.default_rng(shape.points[:4].ravel().view(np.uint32))
    octree = Octree(shape.points.astype(float))
    rows = np.empty(len(octree.points), np.int64)
    rows[octree.slots[octree.slots >= 0]] = np.flatnonzero(octree.slots >= 0)
    balls = octree.frame.normalise(shape.balls.take(rows, 0))
    directions, labels = shape.directions.take(rows, 0).astype(float), shape.labels[rows]
    cells = octree.even_cells(round(most * 0.15 ** rng.random()), LEAST_MEAN_COUNT)
    overdone = rng.random() < _OVERDONE
    strictness = rng.uniform(0.3, 1.8) if overdone else rng.uniform(-0.5, 0.6)
    for _ in range(6 if overdone else rng.choice([0, 1, 2, 6, 6, 6])):
        detail = np.log(_detail(cells.starts, cells.sides, labels, balls))
        wanted = halvings(cells, detail - strictness + rng.normal(0, 0.12, len(cells)))
        finer = octree.split(cells, wanted)
        if len(finer) == len(cells) or len(finer) > (6 if overdone else 1.6) * most:
            break
        cells = finer
    kinds, feet, along = _majority(
        cells.starts, cells.means, octree.points, labels, balls, directions
    )
    nodes, degrees = octree.frame.normalise(shape.axis)[:, :3], np.bincount(shape.axis_edges.flat)
    landmarks = [_nearness(feet, cells.sides, nodes[kind]) for kind in (degrees == 1, degrees > 2)]
    measured = (
        (feet[:, :3] - cells.means) / cells.sides[:, None],
        feet[:, 3] / cells.sides,
        along,
        _detail(cells.starts, cells.sides, labels, balls),
        np.column_stack(landmarks),
    )
    gaps = cdist(cells.means, rng.choice(cells.means, 1))[:, 0]
    kept = np.sort(np.argsort(gaps)[: most if overdone else None])
    # Real scans may be far denser than it pays to generate.
    density = round(30 ** rng.random()) if rng.random() < 0.15 else 1
    arrays = cells.codes, cells.depths, density * cells.counts, cells.means, cells.covariances
    tensors = (torch.tensor(v[kept], dtype=torch.float32, device=device) for v in measured)
    targets = Targets(torch.tensor(kinds[kept], device=device), *tensors)
    return Cells(*(values[kept] for values in arrays)), targets


def field_losses(draft: Draft, field: Field, targets: Targets) -> dict[str, Tensor]:
    """Means over cells. Offsets are in units of the true radius plus half a side."""
    weights = (targets.labels == _WOOD) + _LEAF_WEIGHT * (targets.labels == _LEAF)
    weights = weights / weights.sum().clamp_min(100)

    def misses(answer: Draft | Field) -> Tensor:
        squares = (answer.offsets - targets.offsets).square().sum(dim=1)
        return (squares / (targets.radii + 0.5) ** 2 + 1e-5).sqrt()

    def radius_loss(answer: Draft | Field) -> Tensor:
        return weights @ (answer.log_radii - targets.radii.clamp_min(0.02).log()).abs()

    def label_loss(answer: Draft | Field) -> Tensor:
        return functional.cross_entropy(answer.logits, targets.labels)

    missed = misses(field)
    turned = (field.alignments - alignment_of(targets.directions)).square().sum(dim=1)
    excess = draft.log_detail - targets.detail.clamp(0.05, _NO_DETAIL).log()
    wood = (targets.labels == _WOOD) / (targets.labels == _WOOD).sum().clamp_min(100)
    surprise = functional.binary_cross_entropy_with_logits(
        field.landmarks, targets.landmarks, reduction="none"
    )
    terms = {
        "offset": weights @ missed.log1p(),
        "radius": radius_loss(field),
        "direction": weights @ (turned + 1e-4).sqrt(),
        "label": label_loss(field),
        "landmark": wood @ surprise.sum(dim=1),
        "error": weights @ (field.log_errors - (missed.detach() + 0.02).log()).abs(),
        "detail": (excess.abs() + 0.3 * excess).mean(),  # missing a twig costs more than a split
        "draft": weights @ misses(draft).log1p() + 0.3 * radius_loss(draft) + label_loss(draft) / 2,
    }
    shares = (1.0, 0.4, 0.25, 0.6, 0.7, 0.04, 0.15, 0.4)
    weighted = [share * term for share, term in zip(shares, terms.values(), strict=True)]
    return terms | {"loss": torch.stack(weighted).sum()}


def _nearness(feet: np.ndarray, sides: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(N,) 1 within about `_LANDMARK` sizes of one of the places, and soon 0 beyond."""
    gaps = cdist(feet[:, :3], places).min(axis=1, initial=np.inf)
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
    """Each cell's commonest label, and the mean ball of the strand that passes nearest its mean."""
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
