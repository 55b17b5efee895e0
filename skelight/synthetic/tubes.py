"""Models made of tubes, leaf blades and revolved supports, each swept along a known axis."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from skelight.core.labels import Label
from skelight.geometry.vectors import unit
from skelight.skeleton import Skeleton
from skelight.synthetic.choices import pick

UP = np.array([0.0, 0.0, 1.0])


@dataclass(eq=False)
class Tube:
    """A cross-section swept along a path.

    Attributes:
        path: (n, 3).
        radii: (n,) of a circle of the section's area; for a leaf, half its width.
        flatness: the ratio of the section's two axes.
        squareness: 2 for an ellipse, and more for rounded corners.
        caps: per end, how far its cap bulges, in radii. None leaves it open.
        across: roughly, the direction of the section's long axis.
        curl: a leaf's bend from midrib to edge, in radians, at even steps from base to tip.
        fold: the slope of a leaf's two halves.
        twist: of a leaf about its midrib from base to tip, in radians.
        roughness: the height of bumps, in radii.
        start: the tube and node that it grows from.
        end: the tube and node that it runs into.
    """

    path: np.ndarray
    radii: np.ndarray
    label: Label = Label.WOOD
    flatness: float = 1.0
    squareness: float = 2.0
    caps: tuple[float | None, float | None] = (None, None)
    across: np.ndarray | None = None
    curl: tuple[float, float] | np.ndarray = (0.0, 0.0)
    fold: float = 0.0
    twist: float = 0.0
    roughness: float = 0.0
    start: Joint | None = None
    end: Joint | None = None
    tangents: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        steps = self.path[1:] - self.path[:-1]
        self.tangents = unit(np.concatenate([steps[:1], steps[1:] + steps[:-1], steps[-1:]]))

    def at(self, share: float) -> Joint:
        return self, round(share * (len(self.path) - 1))

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.path, axis=0), axis=1).sum())


Joint = tuple[Tube, int]


class TubeModel:
    """Tubes that keep clear of one another, so that the truth has one topology.

    Args:
        tidy: for scoring: no branch touches another, and each stands out from its parent.
    """

    def __init__(self, rng: np.random.Generator, tidy: bool) -> None:
        self.rng, self.tidy = rng, tidy
        self.tubes: list[Tube] = []
        self.clearance = 2.5 if tidy else pick(rng, [-1.0, 0.3, 1.5])
        cap = [None, 0.0, 1.0, 1.0][rng.integers(4)]
        self.style: dict[str, Any] = {
            "caps": (None if rng.random() < 0.5 else cap, cap),
            "flatness": 1.0 if rng.random() < 0.6 else (1.5 if tidy else 4.0) ** rng.random() ** 2,
            "roughness": 0.0 if rng.random() < 0.5 else rng.uniform(0, 0.05 if tidy else 0.16),
        }
        self._balls = np.empty((0, 4))

    def log_uniform(self, low: float, high: float) -> float:
        """A log-uniform draw."""
        return float(low * (high / low) ** self.rng.random())

    def direction_at_angle(self, direction: np.ndarray, degrees: float) -> np.ndarray:
        """A random direction at that angle to the given one."""
        side = self.rng.normal(size=3)
        side = unit(side - (side @ direction) * direction)
        return np.cos(np.radians(degrees)) * direction + np.sin(np.radians(degrees)) * side

    def random_path(
        self,
        origin: np.ndarray,
        direction: np.ndarray,
        length: float,
        radius: float,
        bend: float = 0.3,
        pull: np.ndarray | None = None,
    ) -> np.ndarray:
        """A smooth path that sets off along `direction` and drifts toward `pull`."""
        steps = int(np.clip(length / (1.5 * radius), 8, 80 if self.tidy else 36))
        along = np.linspace(0, 1, steps)[:, None]
        phases, rates = self.rng.uniform(0, 6.3, 3), self.rng.uniform(0.6, 1.4, 3) * [2, 5, 11]
        sway = self.rng.normal(size=(3, 3)) * [[1.0], [0.5], [0.25]]
        headings = direction + bend * (np.sin(along * rates + phases) - np.sin(phases)) @ sway
        if pull is not None:
            headings += along * pull
        return origin + np.vstack([np.zeros(3), np.cumsum(unit(headings), 0) * length / steps])

    def add_branch(
        self,
        joint: Joint,
        degrees: float,
        length: float,
        radius: float,
        taper: float = 0.6,
        bend: float = 0.3,
        pull: np.ndarray | None = None,
    ) -> Tube | None:
        """A branch at that angle to its parent, if one of a few tries has room."""
        parent, node = joint
        for _ in range(3):
            direction = self.direction_at_angle(parent.tangents[node], degrees)
            path = self.random_path(parent.path[node], direction, length, radius, bend, pull)
            if tube := self.add_tube(path, radius, taper, start=joint):
                return tube
        return None

    def add_tube(
        self, path: np.ndarray, radius: Any, taper: float = 1.0, **given: Any
    ) -> Tube | None:
        """Add a tube if it has room. The first always has."""
        radii = radius * np.linspace(1, taper, len(path))
        tube = Tube(path, radii, **(self.style | given))
        reach = np.column_stack([path, radii * tube.flatness**0.5])
        if len(self._balls) and not self._has_room(tube, reach):
            return None
        self._balls = np.concatenate([self._balls, reach])
        self.tubes.append(tube)
        return tube

    def link(self, start: Joint, end: Joint, radius: float, bow: float = 0.0) -> Tube | None:
        """A tube between two nodes, which closes a loop."""
        a, b = start[0].path[start[1]], end[0].path[end[1]]
        span = float(np.linalg.norm(b - a))
        if span < 6 * radius:
            return None
        along = np.linspace(0, 1, int(np.clip(span / (1.5 * radius), 8, 60)))[:, None]
        side = self.direction_at_angle((b - a) / span, 90) * bow * span
        path = a + along * (b - a) + np.sin(np.pi * along) * side
        leaving = unit(np.array([path[1] - a, path[-2] - b]))
        if self.tidy and any(map(_is_acute, (start, end), leaving, strict=False)):
            return None
        return self.add_tube(path, radius, start=start, end=end)

    def skeleton(self) -> Skeleton:
        """The true axes of the wood."""
        numbers: dict[Tube, np.ndarray] = {}
        wood = [tube for tube in self.tubes if tube.label == Label.WOOD]
        count = 0
        for tube in wood:
            own = numbers[tube] = count + np.arange(len(tube.path))
            count += len(own)
            for place, joint in ((0, tube.start), (-1, tube.end)):
                if joint is not None:
                    own[place] = numbers[joint[0]][joint[1]]
        pairs = np.concatenate([np.column_stack([own[:-1], own[1:]]) for own in numbers.values()])
        used, edges = np.unique(pairs, return_inverse=True)
        nodes = np.concatenate([tube.path for tube in wood])[used]
        radii = np.concatenate([tube.radii for tube in wood])[used]
        return Skeleton(nodes, radii, edges.reshape(-1, 2), kind="curve")

    def _has_room(self, tube: Tube, reach: np.ndarray) -> bool:
        margin = 4 * reach[:, 3].max() + self._balls[:, 3:]
        centres = self._balls[:, :3]
        near = (centres > tube.path.min(0) - margin) & (centres < tube.path.max(0) + margin)
        others = self._balls[near.all(axis=1)]
        if len(others) == 0:
            return True
        gaps = (cdist(tube.path, others[:, :3]) - others[:, 3]).min(axis=1)
        free = np.flatnonzero(gaps > reach[:, 3] * (1 + self.clearance))
        if len(free) < max(2, (0.45 if self.tidy else 0.25) * len(gaps)):
            return False
        return bool(
            len(free) == free[-1] - free[0] + 1
            and (tube.start is not None or free[0] == 0)
            and (tube.end is not None or free[-1] == len(gaps) - 1)
        )


def _is_acute(joint: Joint, heading: np.ndarray) -> bool:
    """Two tubes that meet in a narrow V look like a fork with a short third arm."""
    tube, node = joint
    along = float(heading @ tube.tangents[node])
    if node == len(tube.path) - 1:
        return along < -0.5
    return abs(along) > 0.87
