"""The default network's output for one cloud: each point's vote for its medial ball."""

from dataclasses import dataclass

import numpy as np

from skelight.geometry.balls import tangent_radii
from skelight.geometry.nearby import local_spacing

_THICK = 2.0  # a radius of this many point spacings cannot slip between the points
_MOST_GROWTH = 2.0  # with more room than this, the far side was not scanned


@dataclass
class BallVotes:
    """Each point's vote.

    Attributes:
        balls: (N, 4) the medial ball that touches the point, as centre and radius.
        confidence: (N,) from 0 to 1, that the point is on the surface and its ball is right.
        spacing: (N,) the cloud's point spacing there.
    """

    balls: np.ndarray
    confidence: np.ndarray
    spacing: np.ndarray


def collect_votes(points: np.ndarray, balls: np.ndarray, confidence: np.ndarray) -> BallVotes:
    """Take the network's `balls` (N, 4), and grow each thick one until it meets the far side.

    A ball grows along its spoke, the line from its point to its centre. In a bulky shape the
    network aims well but stops short, and the largest empty ball is the exact answer.
    """
    spacing, spokes = local_spacing(points), balls[:, :3] - points
    lengths = np.linalg.norm(spokes, axis=1)
    thick = np.flatnonzero(np.minimum(balls[:, 3], lengths) > _THICK * spacing)
    inward = spokes[thick] / lengths[thick, None]
    largest = tangent_radii(points[thick], inward, points, ignore_within=lengths[thick])
    fits = (largest > lengths[thick]) & (largest < _MOST_GROWTH * lengths[thick])
    grown, radii, balls = thick[fits], largest[fits, None], balls.copy()
    balls[grown] = np.hstack([points[grown] + radii * inward[fits], radii])
    return BallVotes(balls, confidence, spacing)
