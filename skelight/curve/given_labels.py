"""The user's own labels in place of the network's."""

import numpy as np

from skelight.core.labels import Label
from skelight.core.organs import labels_of
from skelight.core.survey import NO_BRANCH, NO_LEAF, NO_OBJECT
from skelight.curve.votes import AxisVotes
from skelight.skeleton import Skeleton

_LEAST_AGREEMENT = 0.1  # with the network; less means that a value stands for something else


def cell_probabilities(votes: AxisVotes, organs: np.ndarray) -> np.ndarray:
    """(M, 4) the share of each `Label` in each cell, from its points' `organs` (P,)."""
    cells = np.repeat(np.arange(len(votes.cells)), votes.cells.counts)
    counts = np.bincount(cells * len(Label) + labels_of(organs), minlength=votes.probabilities.size)
    return counts.reshape(-1, len(Label)) / votes.cells.counts[:, None]


def with_given_labels(
    skeleton: Skeleton, organs: np.ndarray, votes: AxisVotes, shares: np.ndarray
) -> Skeleton:
    """Give every point exactly its own label, and warn of a class that looks like another.

    `organs` (N,) are per input point, and `shares` (M, 4) their `cell_probabilities`.
    """
    survey = skeleton.survey
    assert survey and survey.leaves and survey.point_leaves is not None
    assert survey.point_branches is not None and survey.point_objects is not None
    survey.labels = labels_of(organs)
    if len(survey.leaves.numbers) > 1 and np.isin(survey.leaves.numbers, organs).all():
        survey.point_leaves = np.where(np.isin(organs, survey.leaves.numbers), organs, NO_LEAF)
    survey.point_leaves = np.where(organs > 0, survey.point_leaves, NO_LEAF).astype(np.int32)
    survey.point_branches[survey.labels != Label.WOOD] = NO_BRANCH
    survey.point_objects[survey.labels == Label.GROUND] = NO_OBJECT
    for name, label in {"stem": Label.WOOD, "leaf": Label.LEAF}.items():
        seen = shares[:, label] @ votes.probabilities
        if seen[label] < _LEAST_AGREEMENT * seen.sum():
            skeleton.warnings.append(
                f"The points that are labelled {name} do not look like it; say what the column's "
                "values mean, as in --labels class:ground=0,stem=1."
            )
    return skeleton
