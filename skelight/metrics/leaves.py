"""Scores of a division into leaves. Leaves are numbered per point; a negative number is none."""

import numpy as np
from scipy.sparse import coo_array


def overlaps(found: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The found leaves' numbers (F,), the true ones' (T,), and their IoU (F, T) over points."""
    (ours, rows), (theirs, columns) = (np.unique(n, return_inverse=True) for n in (found, true))
    shared = coo_array((np.ones(len(found)), (rows, columns))).toarray()
    unions = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return ours[ours >= 0], theirs[theirs >= 0], (shared / unions)[ours >= 0][:, theirs >= 0]


def mean_coverage(found: np.ndarray, true: np.ndarray) -> float:
    """mCov: each true leaf's best IoU with a found leaf, averaged over the true leaves."""
    return float(overlaps(found, true)[2].max(axis=0, initial=0).mean())


def matched_leaves(found: np.ndarray, true: np.ndarray) -> dict[int, int | None]:
    """For each true leaf, the found one whose IoU with it is over a half, or None."""
    ours, theirs, ious = overlaps(found, true)
    matches: dict[int, int | None] = dict.fromkeys(theirs.tolist())
    return matches | {int(theirs[t]): int(ours[f]) for f, t in np.argwhere(ious > 0.5)}
