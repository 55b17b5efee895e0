"""What a human skeleton knows beside its joints."""

from dataclasses import dataclass

import numpy as np

#: The joints of one person. With several, person p has the rows from 20 p.
JOINTS_PER_PERSON = 20


@dataclass(eq=False)
class Body:
    """The P people of a skeleton, in the input's frame.

    Attributes:
        up: the input's axis that points up, such as `z` or `-y`.
        rotations: (20 P, 3, 3) each bone's rotation from a T-pose that faces +Z with Y up.
        confidences: (20 P,) the probability that a joint is within 5 cm, on a body of 1.7 m.
        labels: (N,) a part per input point or mesh vertex. The JSON file does not keep it.
        point_people: (N,) each point's person, or -1 for the scene. Nor does it keep this.
    """

    up: str
    rotations: np.ndarray
    confidences: np.ndarray
    labels: np.ndarray | None = None
    point_people: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.rotations = np.asarray(self.rotations, np.float64).reshape(-1, 3, 3)
        self.confidences = np.asarray(self.confidences, np.float64)

    @property
    def people(self) -> int:
        """How many people there are."""
        return len(self.confidences) // JOINTS_PER_PERSON
