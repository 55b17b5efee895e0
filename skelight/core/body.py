"""What a human skeleton knows beside its joints."""

from dataclasses import dataclass

import numpy as np


@dataclass(eq=False)
class Body:
    """All in the input's frame.

    Attributes:
        up: the input's axis that points up, such as `z` or `-y`.
        rotations: (20, 3, 3) each bone's turn from a T-pose that faces +Z with Y up.
        confidences: (20,) the chance that a joint is within 5 cm of its place, on a 1.7 m body.
        labels: (N,) a part per input point or mesh vertex. The JSON file does not keep it.
    """

    up: str
    rotations: np.ndarray
    confidences: np.ndarray
    labels: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.rotations = np.asarray(self.rotations, np.float64).reshape(-1, 3, 3)
        self.confidences = np.asarray(self.confidences, np.float64)
