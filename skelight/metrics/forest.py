"""Scores of a plot's trees against the truth."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from skelight.core.labels import Label
from skelight.core.stand import BREAST_HEIGHT, TREE_COLUMNS
from skelight.skeleton import Skeleton

_SAME_STEM = 0.6  # in metres


def matched_stems(true: np.ndarray, found: np.ndarray, reach: float) -> np.ndarray:
    """(K, 2) rows of the positions `true` (T, 2) and `found` (F, 2), paired within `reach`."""
    gaps = cdist(true, found)
    pairs = np.column_stack(linear_sum_assignment(np.minimum(gaps, reach)))
    return pairs[gaps[*pairs.T] < reach]


def coverages(true: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(T,) each true tree's best IoU with a found one. Both number the points, with -1 for none."""
    shared = np.zeros((true.max() + 2, found.max() + 2))
    np.add.at(shared, (true + 1, found + 1), 1)
    unions = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return (shared / unions.clip(1))[1:, 1:].max(axis=1)


def wood_iou(true: np.ndarray, found: np.ndarray) -> float:
    """Of the points that either gives the `Label` of wood. Both are (N,)."""
    is_wood, seems_wood = true == Label.WOOD, found == Label.WOOD
    return float((is_wood & seems_wood).sum() / (is_wood | seems_wood).sum())


def tree_errors(trees: np.ndarray, skeleton: Skeleton) -> dict[str, np.ndarray]:
    """The signed errors (K,) of the K found trees that match one of the true `trees` (T, 7).

    Those have `TREE_COLUMNS`, in metres. The errors of `diameter` and `height` are in metres too,
    and those of `volume` and `trunk_volume` are shares. They are NaN where either is unknown.
    """
    assert skeleton.survey is not None
    feet, rows = skeleton.nodes[skeleton.survey.roots, :2], skeleton.measure(BREAST_HEIGHT).summary
    true, found = matched_stems(trees[:, :2], feet, _SAME_STEM).T
    errors = {}
    for name, known in zip(TREE_COLUMNS[3:], trees[true, 3:].T, strict=True):
        ours = np.array([rows[n].get(name) for n in found], float)
        errors[name] = ours / known - 1 if name.endswith("volume") else ours - known
    return errors
