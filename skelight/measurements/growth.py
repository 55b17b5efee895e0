"""Following one plant's leaves from scan to scan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from skelight.core.leaves import SECTIONS, Leaves
from skelight.core.skeleton_data import SkeletonData
from skelight.core.survey import NO_LEAF

_HEADINGS = np.radians(np.arange(0, 360, 20))  # that a pot may have been turned by
# Costs, chosen on the validation plants of the crops.
_TURN_COST = 0.15  # per leaf, of half a turn of the pot
_SHRINKING, _GROWING = 0.9, 0.1  # of a change in length by a factor of e
_MOVES = 0.8  # of a midrib that has moved by its own length
_UNSEEN = 0.7  # of a leaf that the last scan did not show
_NO_MATCH = 2.0  # a pair that costs more are two leaves


def leaf_shapes(skeleton: SkeletonData) -> np.ndarray:
    """(L, SECTIONS, 3) a curve skeleton's midribs, with Z up and its first root at the origin."""
    survey = skeleton.survey
    assert survey is not None
    midribs = (survey.leaves or Leaves.none()).midribs - skeleton.nodes[survey.roots[0]]
    return np.roll(midribs, 2 - "xyz".index(survey.up), axis=2)


def track_leaves(scans: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Number the leaves (L,) of each of one plant's `leaf_shapes`, which are in order of date.

    Each scan is matched to the last sight of every leaf so far, by the Hungarian method, at the
    heading that fits best. A leaf without a match takes the next number, from 1.
    """
    known, last = np.empty((0, SECTIONS, 3)), np.empty(0)
    numbers = []
    for shapes in scans:
        own = np.full(len(shapes), NO_LEAF)
        if len(known) and len(shapes):
            unseen = ~np.isin(np.arange(len(known)), last)
            trials = (_matched(known, unseen, shapes, heading) for heading in _HEADINGS)
            _, known, rows, columns = min(trials, key=lambda trial: trial[0])
            own[columns], known[rows] = rows, shapes[columns]
        is_new = own == NO_LEAF
        own[is_new] = len(known) + np.arange(is_new.sum())
        known = np.concatenate([known, shapes[is_new]])
        numbers.append((last := own) + 1)
    return numbers


def renumbered[S: SkeletonData](skeleton: S, numbers: np.ndarray) -> S:
    """The same skeleton, whose leaves have those `numbers` (L,), in its table and on its points."""
    survey = skeleton.survey
    assert survey is not None and survey.leaves is not None
    points = survey.point_leaves
    if points is not None:
        table = np.full(survey.leaves.numbers.max(initial=0) + 2, NO_LEAF, points.dtype)
        table[survey.leaves.numbers] = numbers
        points = table[points]
    leaves = replace(survey.leaves, numbers=numbers)
    return replace(skeleton, survey=replace(survey, leaves=leaves, point_leaves=points))


def _matched(
    known: np.ndarray, unseen: np.ndarray, shapes: np.ndarray, heading: float
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The total cost at that heading, the known leaves as they then lie, and the matched rows."""
    cos, sin = np.cos(heading), np.sin(heading)
    known = known @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]
    lengths = [np.linalg.norm(np.diff(s, axis=1), axis=2).sum(axis=1) for s in (known, shapes)]
    growth = np.log((lengths[1] + 1e-300) / (lengths[0][:, None] + 1e-300))
    costs = np.maximum(_GROWING * growth, -_SHRINKING * growth) + _UNSEEN * unseen[:, None]
    offsets, shift = shapes - known[:, None], np.zeros(3)
    for _ in range(2):  # the stem bends and lengthens, which moves all leaves alike
        moves = np.linalg.norm(offsets - shift, axis=3).mean(axis=2) / (lengths[1] + 1e-300)
        rows, columns = linear_sum_assignment(
            capped := np.minimum(costs + _MOVES * moves, _NO_MATCH)
        )
        shift = np.median(offsets[rows, columns, 0], axis=0)
    total = capped[rows, columns].sum() + _TURN_COST * len(rows) * (1 - cos) / 2
    kept = capped[rows, columns] < _NO_MATCH
    return float(total), known + shift, rows[kept], columns[kept]
