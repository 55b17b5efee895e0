"""Generated conifers and broadleaved trees, as cones and discs with an exact volume. In metres."""

from dataclasses import dataclass

import numpy as np

from skelight.core.stand import BREAST_HEIGHT
from skelight.geometry.vectors import unit

_UP = np.array([0.0, 0.0, 1.0])
_TIP_RADIUS = 0.002
_LEAVES_PER_METRE = 40  # of twig. A conifer's "leaf" stands for a tuft of needles.


@dataclass(frozen=True)
class GeneratedTree:
    """`cones` (K, 2, 4) and `leaves` (L, 7) as `cast_rays` takes them; the trunk's come first."""

    cones: np.ndarray
    trunk_cones: int
    leaves: np.ndarray

    @property
    def foot(self) -> np.ndarray:
        return self.cones[0, 0, :3]

    @property
    def height(self) -> float:
        return float(self.cones[..., 2].max() - self.foot[2])

    @property
    def diameter(self) -> float:
        """At breast height."""
        trunk = self.cones[: self.trunk_cones, 0]
        return 2 * float(np.interp(self.foot[2] + BREAST_HEIGHT, trunk[:, 2], trunk[:, 3]))

    @property
    def volumes(self) -> np.ndarray:
        """(K,) of each cone."""
        lengths = np.linalg.norm(self.cones[:, 1, :3] - self.cones[:, 0, :3], axis=1)
        a, b = self.cones[..., 3].T
        return np.pi / 3 * lengths * (a * a + a * b + b * b)

    @property
    def trunk_volume(self) -> float:
        return float(self.volumes[: self.trunk_cones].sum())


def grow_tree(
    rng: np.random.Generator, foot: np.ndarray, height: float, is_conifer: bool
) -> GeneratedTree:
    """A leaning, tapering trunk with a swollen butt, and three orders of branches."""
    lean = unit(_UP + rng.normal(0, 0.04, 3))
    trunk = _wander(rng, foot[None], lean[None], np.array([height]), int(4 * height), 0.012, 0.01)
    shares = np.linspace(0, 1, trunk.shape[1])
    form = (1 - shares) ** rng.uniform(0.6, 0.9) + 0.25 * np.exp(-shares * height / 0.4)
    radii = height / rng.uniform(110, 170) * form + _TIP_RADIUS
    orders = [np.dstack([trunk, radii[None]])]
    orders.append(_limbs(rng, orders[0][0], height, is_conifer))
    for spacing in (0.22, 0.15):
        orders.append(_side_shoots(rng, orders[-1], spacing))
    cones = [np.stack([axes[:, :-1], axes[:, 1:]], axis=2).reshape(-1, 2, 4) for axes in orders]
    twigs = np.vstack(cones[2:])
    leaves = _leaves(rng, twigs[twigs[:, 0, 3] < 3 * _TIP_RADIUS], is_conifer)
    return GeneratedTree(np.vstack(cones), len(cones[0]), leaves)


def _wander(
    rng: np.random.Generator,
    starts: np.ndarray,
    directions: np.ndarray,
    lengths: np.ndarray,
    steps: int,
    jitter: float,
    lift: float,
) -> np.ndarray:
    """(B, steps + 1, 3) random walks, each step of which turns by `jitter` and rises by `lift`."""
    positions = [starts]
    for _ in range(steps):
        positions.append(positions[-1] + directions * lengths[:, None] / steps)
        directions = unit(directions + rng.normal(0, jitter, starts.shape) + lift * _UP)
    return np.stack(positions, axis=1)


def _limbs(
    rng: np.random.Generator, trunk: np.ndarray, height: float, is_conifer: bool
) -> np.ndarray:
    """(B, 11, 4) the axes and radii of the branches on the `trunk` (S, 4)."""
    base = rng.uniform(0.3, 0.55)
    count = int(height * (1 - base) * (9 if is_conifer else 2.5))
    up_crown = rng.uniform(0, 0.97, count)
    rows = ((base + (1 - base) * up_crown) * (len(trunk) - 1)).astype(int)
    outline = 0.17 * (1.1 - up_crown) if is_conifer else 0.36 * (1 - up_crown) ** 0.6
    lengths = height * outline * rng.uniform(0.6, 1.1, count)
    turns = rng.uniform(0, 2 * np.pi, count)
    rises = (0.6 * up_crown - 0.3 if is_conifer else 0.9) + rng.normal(0, 0.15, count)
    directions = unit(np.column_stack([np.cos(turns), np.sin(turns), rises]))
    axes = _wander(rng, trunk[rows, :3], directions, lengths, 10, 0.09, 0.04)
    return _tapered(rng, axes, lengths, 0.7 * trunk[rows, 3])


def _side_shoots(rng: np.random.Generator, parents: np.ndarray, spacing: float) -> np.ndarray:
    """(B, 5, 4) shoots about `spacing` apart along the axes `parents` (P, S, 4)."""
    steps = parents[:, 1:, :3] - parents[:, :-1, :3]
    spans = np.linalg.norm(steps, axis=2)
    owners = np.repeat(np.arange(len(parents)), rng.poisson(spans.sum(axis=1) / spacing))
    positions = rng.uniform(0.2, 1, len(owners)) * steps.shape[1]
    rows, onward = positions.astype(int), (steps.shape[1] - positions) * spans[owners, 0]
    starts = parents[owners, rows, :3] + (positions - rows)[:, None] * steps[owners, rows]
    along = unit(steps[owners, rows])
    directions = unit(along + 1.2 * unit(np.cross(along, rng.normal(size=along.shape))))
    lengths = onward * rng.uniform(0.2, 0.6, len(owners)) + 0.15
    axes = _wander(rng, starts, directions, lengths, 4, 0.15, 0.05)
    return _tapered(rng, axes, lengths, 0.7 * parents[owners, rows, 3])


def _tapered(
    rng: np.random.Generator, axes: np.ndarray, lengths: np.ndarray, most: np.ndarray
) -> np.ndarray:
    """Give `axes` (B, S, 3) radii that grow a little faster than their `lengths` (B,)."""
    bases = np.minimum(rng.uniform(0.004, 0.008, len(axes)) * lengths**1.2, most)
    taper = np.linspace(1, 0, axes.shape[1]) ** 0.85
    return np.dstack([axes, bases[:, None] * taper + _TIP_RADIUS])


def _leaves(rng: np.random.Generator, twigs: np.ndarray, is_conifer: bool) -> np.ndarray:
    starts, steps = twigs[:, 0, :3], twigs[:, 1, :3] - twigs[:, 0, :3]
    counts = rng.poisson(_LEAVES_PER_METRE * np.linalg.norm(steps, axis=1))
    owners = np.repeat(np.arange(len(twigs)), counts)
    centres = starts[owners] + rng.random((len(owners), 1)) * steps[owners]
    scatter, flatness, size = (0.035, 0.0, 0.02) if is_conifer else (0.07, 1.5, 0.032)
    return leaf_discs(rng, centres + rng.normal(0, scatter, centres.shape), flatness, size)


def leaf_discs(
    rng: np.random.Generator, centres: np.ndarray, flatness: float, size: float
) -> np.ndarray:
    """(L, 7) discs of about the radius `size`, which lie more level the greater `flatness` is."""
    normals = unit(rng.normal(size=centres.shape) + flatness * _UP)
    return np.column_stack([centres, normals, size * rng.uniform(0.7, 1.3, len(centres))])
