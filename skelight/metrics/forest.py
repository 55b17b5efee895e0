"""Scores of a plot's trees against the truth."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from skelight.core.labels import Label
from skelight.skeleton import Skeleton
from skelight.synthetic.forest import GeneratedStand

_SAME_STEM = 0.5  # in metres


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


def stand_errors(stand: GeneratedStand, skeleton: Skeleton) -> dict[str, np.ndarray]:
    """Signed errors of each matched tree, in metres or for volumes as shares; and whole scores."""
    survey, rows = skeleton.survey, skeleton.measure(diameter_at=1.3).summary
    assert survey is not None and survey.point_objects is not None
    feet = np.array([tree.foot[:2] for tree in stand.trees])
    matches = matched_stems(feet, skeleton.nodes[survey.roots, :2], _SAME_STEM)
    pairs = [(stand.trees[true], rows[found]) for true, found in matches]
    is_wood, seems_wood = stand.labels == Label.WOOD, survey.labels == Label.WOOD
    errors = {
        "missed": [len(feet) - len(pairs)],
        "false": [len(rows) - len(pairs)],
        "diameter": [row["diameter"] - tree.diameter for tree, row in pairs],
        "height": [row["height"] - tree.height for tree, row in pairs],
        "volume": [row["volume"] / tree.volumes.sum() - 1 for tree, row in pairs],
        "trunk_volume": [row["trunk_volume"] / tree.trunk_volume - 1 for tree, row in pairs],
        "coverage": coverages(stand.point_trees, survey.point_objects).tolist(),
        "wood_iou": [(is_wood & seems_wood).sum() / (is_wood | seems_wood).sum()],
    }
    return {name: np.array(values, float) for name, values in errors.items()}
