"""The arrays of the similarity that `skelight.tools.fit_metric` fits."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

MAPS = Path(__file__).parents[1] / "weights" / "kernel.safetensors"

type Maps = dict[str, np.ndarray]


@cache
def fitted_maps() -> Maps:
    """The shipped ones, by name."""
    return load_file(MAPS)
