"""The losses of the network's predictions against their targets."""

import torch
from torch import Tensor
from torch.nn import functional

from skelight.core.survey import NO_LEAF
from skelight.curve.affinity import leaf_affinity
from skelight.curve.network import CoarsePrediction, RefinedPrediction, alignment_of
from skelight.curve.targets import NO_DETAIL, Targets
from skelight.nets.cell_graphs import CellLevel

_LOSS_WEIGHTS = {
    "offset": 1.0,
    "radius": 0.4,
    "direction": 0.25,
    "label": 1.3,
    "landmark": 0.7,
    "error": 0.04,
    "detail": 0.2,
    "coarse": 0.4,
    "growth": 0.12,
    "leaf": 0.4,
    "affinity": 1.5,
}


def field_losses(
    cells: CellLevel, coarse: CoarsePrediction, refined: RefinedPrediction, targets: Targets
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
    excess = coarse.log_detail - targets.detail.clamp(0.05, NO_DETAIL).log()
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
        "growth": targets.growth_weights @ (refined.growth - targets.directions).square().sum(1),
        "coarse": weights @ misses(coarse).log1p()
        + 0.3 * radius_loss(coarse)
        + label_loss(coarse) / 2,
    } | _leaf_losses(cells, refined, targets)
    terms["loss"] = torch.stack([_LOSS_WEIGHTS[name] * terms[name] for name in terms]).sum()
    shapes = targets.cell_weights.sum()
    return {name: term / shapes for name, term in terms.items()}


def _leaf_losses(
    cells: CellLevel, refined: RefinedPrediction, targets: Targets
) -> dict[str, Tensor]:
    """Of each leaf cell's vote for its leaf's centroid and size, and of its affinities."""
    squares = (refined.leaf_offsets - targets.leaf_offsets).square().sum(dim=1)
    misses = (squares / targets.leaf_sizes**2 + 1e-4).sqrt()
    oversize = refined.log_leaf_sizes - targets.leaf_sizes.log()
    rows = targets.leaf_weights.nonzero()[:, 0]
    partners = _partners(cells.neighbours, refined.peers)[rows]
    pairs = rows.repeat_interleave(partners.shape[1]), partners.flatten()
    logits = leaf_affinity(refined.leaves(cells.cubes).detach(), refined.keys, *pairs)
    own, others = (targets.leaves[ends] for ends in pairs)
    losses = functional.binary_cross_entropy_with_logits(
        logits, (own == others).float(), (others != NO_LEAF).float(), reduction="none"
    )
    return {
        "leaf": targets.leaf_weights @ (misses.log1p() + oversize.abs() / 3),
        "affinity": targets.leaf_weights[rows] @ losses.view_as(partners).mean(dim=1),
    }


def _partners(neighbours: Tensor, peers: Tensor) -> Tensor:
    """(N, 8) cells of the same shape to compare each with: five near ones, and three further off.

    Those end walks of 3, 15 and 63 steps from neighbour to neighbour, found by pointer jumping.
    """
    rows = torch.arange(len(neighbours), device=neighbours.device)
    walks, far = neighbours[rows, neighbours.shape[1] - 1 - rows % 5], []
    for _ in range(5):
        far.append(walks := walks[neighbours[walks, neighbours.shape[1] - 1 - rows % 7]])
    return torch.cat([neighbours[:, 2::3], peers[:, -1:], torch.stack(far[::2], dim=1)], dim=1)
