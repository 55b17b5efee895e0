"""A joint's confidence, and the typical error that it stands for. Lengths are in body heights."""

import numpy as np

#: A confidence is the probability of an error below this, which is 5 cm on a body of 1.7 m.
CLOSE = 0.05 / 1.7
# Errors follow a Weibull distribution of this shape, which `benchmarks/human_calibration.py` fits.
_SHAPE = 1.4
_SUREST = 1 - 1e-9


def confidence_of(errors: np.ndarray) -> np.ndarray:
    """The probability of being `CLOSE`, for joints whose errors have the scales `errors`."""
    return -np.expm1(-((CLOSE / errors) ** _SHAPE))


def error_of(confidences: np.ndarray) -> np.ndarray:
    """The inverse of `confidence_of`. It is finite even for a confidence of 0 or 1."""
    return CLOSE / (-np.log1p(-confidences.clip(1e-3, _SUREST))) ** (1 / _SHAPE)
