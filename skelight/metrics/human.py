"""Scores of one body's parts."""

import numpy as np

from skelight.bodies.parts import NO_PART


def part_scores(found: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """The share of points labelled right, and the mean IoU of the parts that either side has."""
    right = np.bincount(true[found == true], minlength=NO_PART + 1)
    either = sum(np.bincount(labels, minlength=NO_PART + 1) for labels in (found, true)) - right
    present = np.flatnonzero(either[:NO_PART])
    miou = (right[present] / either[present]).mean() if len(present) else 1.0
    return right.sum() / len(true), miou
