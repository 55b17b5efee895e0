"""What the default network says of one cloud."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Votes:
    """Each point's medial ball (N, 4), and the `trust` (N,) from 0 to 1 that it deserves."""

    balls: np.ndarray
    trust: np.ndarray
