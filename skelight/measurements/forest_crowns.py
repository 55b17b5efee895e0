"""Where a tree's crown begins."""

import numpy as np

_BELOW_CROWN = 0.03  # of the points off the trunk: dead stubs and water shoots


def crown_base(heights: np.ndarray, height: float) -> float:
    """From the `heights` (N,) of a tree's points off its trunk, and its own `height`."""
    return float(np.quantile(heights, _BELOW_CROWN).clip(0)) if len(heights) else height
