"""Which cells are wood, leaf, ground or stray. Z is up."""

import numpy as np
from scipy.spatial import KDTree

from skelight.core.labels import Label
from skelight.curve.graph import components_of, means_by
from skelight.curve.settings import CurveSettings
from skelight.curve.votes import AxisVotes

_SURE, _WIDER = 0.98, 3.0  # a blade's probability, and its half-width in stem radii
_STRAY_ODDS = 10.0  # times the scan's share of strays: log odds of a cell e times as sparse
_AROUND = 12  # ground cells, of which a quarter must lie over a cell that is under them


def leafiness(votes: AxisVotes, settings: CurveSettings) -> float:
    """Over 1 if the scan has leaves: large ones, or sure ones much wider than their stem.

    From close by, a noisy twig looks like a narrow blade, but it is neither.
    """
    wood, leaf = votes.probabilities[:, : Label.GROUND].T + 1e-9
    size = np.linalg.norm(np.ptp(votes.cells.means[wood + leaf >= (wood + leaf).mean()], axis=0))
    large = leaf @ votes.radii / (settings.leaf_bulk * wood.sum() * size + 1e-300)
    sure, stems = leaf > _SURE, wood >= min(wood.max(), 0.5)
    hosts = KDTree(votes.cells.means[stems]).query(votes.cells.means[sure])[1]
    wide = (votes.radii[sure] > _WIDER * votes.radii[stems][hosts]).sum()
    return float(max(large, wide / (settings.blade_share * (wood + leaf).sum())))


def stem_radius(votes: AxisVotes) -> float:
    """The geometric mean of the wood's radii."""
    weights = votes.probabilities[:, Label.WOOD] ** 2 + 1e-30
    return float(np.exp(np.average(np.log(votes.radii), weights=weights)))


def cell_labels(votes: AxisVotes, has_leaves: bool, settings: CurveSettings) -> np.ndarray:
    """(M,) each cell's `Label`. Only sure, low patches are ground, with what lies under them.

    Unless the scan `has_leaves`, what looks like a leaf is wood.
    """
    shares = (votes.probabilities + votes.probabilities[votes.neighbours].mean(axis=1)) / 2
    wood, leaf, ground, stray = shares.T
    labels = np.argmax([wood + leaf, 0 * leaf, ground, stray], axis=0)
    is_ground, heights = labels == Label.GROUND, votes.cells.means[:, 2]
    if is_ground.any() and (labels == Label.WOOD).any():
        rows = np.flatnonzero(is_ground)
        pairs = np.stack(np.broadcast_arrays(rows[:, None], votes.neighbours[rows]), axis=2)
        patches = components_of(pairs[is_ground[pairs[..., 1]]], len(labels))
        low, high = np.quantile(heights[labels == Label.WOOD], [0.25, 0.75])
        sureness, levels = means_by(patches, np.column_stack([ground, heights]))[patches].T
        # Ground need not be low, as on a slope, but nothing stands on a head or a fruit.
        is_ground &= (sureness > settings.sure_ground) & (levels < high)
        labels[rows] = Label.WOOD
        labels[is_ground | _under(votes, np.flatnonzero(is_ground & (levels < low)))] = Label.GROUND
    steps = votes.cells.means[votes.neighbours[:, -1]] - votes.cells.means
    densities = np.log(
        votes.cells.counts[votes.neighbours].sum(axis=1) / (np.vecdot(steps, steps) + 1e-300)
    )
    sparseness = (np.average(densities, weights=votes.cells.counts) - densities).clip(0)
    doubts = (1 - wood - leaf) * np.exp(_STRAY_ODDS * stray.mean() * sparseness)
    labels[(labels == Label.WOOD) & (doubts > wood + leaf + 2 * ground)] = Label.STRAY
    labels[(labels == Label.WOOD) & (leaf + ground > wood) & has_leaves] = Label.LEAF
    return labels


def _under(votes: AxisVotes, ground: np.ndarray) -> np.ndarray:
    """(M,) true for cells no higher than the `ground` cells around them, such as a pot's wall."""
    means, sides, under = votes.cells.means, votes.cells.sides, np.zeros(len(votes.radii), bool)
    if len(ground) > _AROUND:
        rows = np.flatnonzero(means[:, 2] < means[ground, 2].max() + sides)
        gaps, near = KDTree(means[ground, :2]).query(means[rows, :2], _AROUND)
        is_over = means[ground[near], 2] > (means[:, 2] - 0.4 * sides)[rows, None]
        under[rows] = (is_over & (gaps < 2 * sides[ground[near]])).mean(axis=1) >= 0.25
    return under
