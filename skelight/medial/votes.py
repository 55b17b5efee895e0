"""What the default network says of one cloud."""

from dataclasses import dataclass

import numpy as np

from skelight.geometry.balls import tangent_radii
from skelight.geometry.nearby import local_spacing

_THICK = 2.0  # a radius of this many point spacings cannot slip between the points
_MOST_GROWTH = 2.0  # with more room than this, the far side was not scanned


@dataclass
class Votes:
    """Per point: its medial ball (N, 4), its `trust` from 0 to 1, and the cloud's `spacing`."""

    balls: np.ndarray
    trust: np.ndarray
    spacing: np.ndarray


def collect_votes(points: np.ndarray, balls: np.ndarray, trust: np.ndarray) -> Votes:
    """The network's balls, with each thick one grown along its spoke until it meets the far side.

    In a bulky shape the network aims well but stops short, and the cloud has the exact answer.
    """
    spacing, spokes = local_spacing(points), balls[:, :3] - points
    reach = np.linalg.norm(spokes, axis=1)
    thick = np.flatnonzero(np.minimum(balls[:, 3], reach) > _THICK * spacing)
    inward = spokes[thick] / reach[thick, None]
    room = tangent_radii(points[thick], inward, points, ignore_within=reach[thick])
    fits = (room > reach[thick]) & (room < _MOST_GROWTH * reach[thick])
    grown, room, balls = thick[fits], room[fits, None], balls.copy()
    balls[grown] = np.hstack([points[grown] + room * inward[fits], room])
    return Votes(balls, trust, spacing)
