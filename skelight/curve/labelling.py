"""Which cells are wood, leaf, ground or stray."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from skelight.core.labels import Label
from skelight.curve.votes import AxisVotes

_SURE_GROUND, _SURE_LEAF = 0.9, 0.98
_WIDER = 1.6  # a leaf's half-width, in the usual radius of the wood
_NO_STEM, _MUCH = 0.1, 0.25  # of the cells
_DOUBTED = [Label.LEAF, Label.GROUND]
_USUAL_SHARES = np.array([0.6, 0.2])  # of the cells, in scans that have any
_LEAST_ODDS, _PRIOR_ROUNDS = 0.02, 6


def with_lone_leaves(votes: AxisVotes) -> AxisVotes:
    """The votes as leaf throughout, if they show much leaf and unsure ground, and no stem."""
    shares, labels = votes.probabilities.mean(axis=0), votes.probabilities.argmax(axis=1)
    ground = votes.probabilities[labels == Label.GROUND, Label.GROUND]
    is_lone = shares[Label.WOOD] < _NO_STEM and shares[_DOUBTED].min() > _MUCH
    if not (is_lone and ground.sum() < _SURE_GROUND * len(ground)):
        return votes
    merge = np.eye(len(Label))[[Label.LEAF, Label.LEAF, Label.LEAF, Label.STRAY]]
    return replace(votes, probabilities=votes.probabilities @ merge)


def leaf_share(votes: AxisVotes) -> float:
    """The share of the plant's cells that are surely leaves, and wider than its stems.

    A thin stem in a noisy scan looks much like a narrow blade, but is no wider than the others.
    """
    labels = votes.probabilities.argmax(axis=1)
    is_wood = labels == Label.WOOD
    least = _WIDER * np.median(votes.radii[is_wood]) if is_wood.mean() > _LEAST_ODDS else 0
    is_sheet = votes.probabilities[:, _DOUBTED].sum(axis=1) > _SURE_LEAF
    is_sure = is_sheet & (labels == Label.LEAF) & (votes.radii > least)
    return float(is_sure.sum() / max((labels < Label.GROUND).sum(), 1))


def label_probabilities(votes: AxisVotes, has_leaves: bool) -> np.ndarray:
    """(M, 4) label probabilities, smoothed over neighbours, with ground only at the bottom.

    Unless the scan `has_leaves`, what looks like a leaf is wood.
    """
    means, sides = votes.cells.means, votes.cells.sides
    steps = means[votes.neighbours] - means[:, None]
    nearness = np.exp(-np.vecdot(steps, steps) / (1.3 * sides[:, None]) ** 2)
    probabilities = np.einsum("mk,mkc->mc", nearness, votes.probabilities[votes.neighbours])
    probabilities = (probabilities / nearness.sum(axis=1, keepdims=True) + votes.probabilities) / 2
    probabilities = _with_own_prior(probabilities)
    if not has_leaves:
        probabilities[:, Label.WOOD] += probabilities[:, Label.LEAF]
        probabilities[:, Label.LEAF] = 0
    labels = probabilities.argmax(axis=1)
    ground, plant = np.flatnonzero(labels == Label.GROUND), labels <= Label.LEAF
    if len(ground) == 0 or not plant.any():
        return probabilities
    count = votes.neighbours.shape[1]
    starts = np.arange(0, votes.neighbours.size + 1, count)
    graph = csr_array(
        (np.ones(starts[-1], bool), votes.neighbours.ravel(), starts), (len(means),) * 2
    )
    patches = connected_components(graph[ground][:, ground], directed=False)[1]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(patches, values) / np.bincount(patches)

    heights, (low, high) = mean(means[ground, 2]), np.quantile(means[plant, 2], [0.25, 0.75])
    # Sure ground need not be low, as on a slope, but nothing stands on a head or a fruit.
    sure = (mean(probabilities[ground, Label.GROUND]) > _SURE_GROUND) & (np.bincount(patches) > 100)
    probabilities[ground[(heights > np.where(sure, high, low))[patches]], Label.GROUND] = 0
    if len(ground := ground[(heights <= low)[patches]]):
        probabilities[_under(votes, ground)] = np.eye(len(Label))[Label.GROUND]
    return probabilities / (probabilities.sum(axis=1, keepdims=True) + 1e-12)


def _under(votes: AxisVotes, ground: np.ndarray) -> np.ndarray:
    """(M,) true for cells no higher than the ground around them, such as a pot's wall."""
    heights, plan, sides = (
        votes.cells.means[:, 2],
        votes.cells.means[:, :2],
        votes.cells.sides,
    )
    rows = np.flatnonzero(heights < heights[ground].max() + sides)
    gaps, near = KDTree(plan[ground]).query(plan[rows], [*range(1, min(len(ground), 12) + 1)])
    near = ground[near]
    above = (gaps < 2 * sides[near]) & (heights[near] > (heights - 0.4 * sides)[rows, None])
    under = np.zeros(len(heights), bool)
    under[rows] = above.sum(axis=1) >= 3
    return under


def _with_own_prior(probabilities: np.ndarray) -> np.ndarray:
    """Lower the odds of leaves and of ground in a scan that shows little of them.

    A half-seen tube looks much like a leaf up close. This is the EM of Saerens et al. (2002).
    """
    odds = np.ones(len(Label))
    for _ in range(_PRIOR_ROUNDS):
        shares = odds * ((1 / (probabilities @ odds)) @ probabilities) / len(probabilities)
        odds[_DOUBTED] = np.clip(shares[_DOUBTED] / _USUAL_SHARES, _LEAST_ODDS, 1)
    return probabilities * odds / (probabilities @ odds)[:, None]
