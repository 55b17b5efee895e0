"""Smoothing a time series without lag, by as much as its own noise calls for."""

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.ndimage import median_filter
from scipy.sparse import diags_array

_ORDER = 3  # of the differences that are penalised: jerk
_STENCIL = np.diff(np.eye(_ORDER + 1), _ORDER)[:, 0]
_STRENGTHS = np.geomspace(1e-5, 1e9, 29)
_SIGNIFICANT = 8.0  # noise variances that a motion must explain; noise alone explains about 2
_WINDOW = 5
_MOST_INFLATION = 6.0  # of an outlier's expected error


def smooth(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """A Whittaker-Henderson smoother for `values` (T, D), weighted by their `errors` (T,).

    An error is the most noise to expect in a frame, and is infinite where the frame is missing.
    The strength is chosen by restricted maximum likelihood. So jumps that are far larger than the
    errors are kept. A series whose motion is not significant becomes its mean.
    """
    count, is_known = len(values), np.isfinite(errors)
    if is_known.sum() <= _ORDER + 1:
        frames = np.arange(count)
        return np.array([np.interp(frames, frames[is_known], v) for v in values[is_known].T]).T
    mean, errors = values[is_known].mean(axis=0), errors.copy()
    errors[is_known] = _inflate_outliers(values[is_known], errors[is_known])
    scale = np.median(errors[is_known]) / np.sqrt(values.shape[1])
    weights = (np.median(errors[is_known]) / errors) ** 2
    values = np.where(is_known[:, None], values - mean, 0) / scale
    differences = diags_array(_STENCIL, offsets=range(_ORDER + 1), shape=(count - _ORDER, count))
    gram = differences.T @ differences
    bands = np.array([np.pad(gram.diagonal(k), (k, 0)) for k in range(_ORDER, -1, -1)])

    def fit(strength: float) -> tuple[float, np.ndarray]:
        system = strength * bands
        system[-1] += weights
        factor = cholesky_banded(system)
        fitted = cho_solve_banded((factor, False), weights[:, None] * values)
        misfit = weights @ (values - fitted) ** 2
        misfit += strength * (np.diff(fitted, _ORDER, axis=0) ** 2).sum(axis=0)
        freedom = is_known.sum() - _ORDER
        variance = np.clip(misfit.mean() / freedom, 1e-12, 1)
        complexity = 2 * np.log(factor[-1]).sum() - (count - _ORDER) * np.log(strength)
        return misfit.mean() / variance + freedom * np.log(variance) + complexity, fitted

    fitted = min(map(fit, _STRENGTHS), key=lambda own: own[0])[1]
    still = np.broadcast_to(weights @ values / weights.sum(), values.shape)
    left, left_if_still = ((weights @ (values - own) ** 2).mean() for own in (fitted, still))
    variance = min(left / (is_known.sum() - _ORDER), 1)
    return mean + scale * (fitted if left_if_still - left > _SIGNIFICANT * variance else still)


def _inflate_outliers(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """A Hampel filter: a frame that stands out from a steady neighbourhood counts for less."""
    medians = median_filter(values, (_WINDOW, 1), mode="mirror")
    distances = np.linalg.norm(values - medians, axis=1)
    steps = np.linalg.norm(np.diff(values, axis=0, prepend=values[1:2]), axis=1)
    excess = distances - 2 * median_filter(steps, _WINDOW, mode="mirror")
    return np.clip(excess, errors, _MOST_INFLATION * errors)
