"""A solid as a cloud, with the faults of real ones and its true medial balls."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from skelight.geometry.balls import significant_balls
from skelight.geometry.vectors import unit
from skelight.synthetic.choices import pick
from skelight.synthetic.families import FAMILIES
from skelight.synthetic.solid import SurfaceSamples

_DENSE = 30_000
_AXIS_SAMPLES = 8_000


@dataclass
class SolidScan:
    """`points` (N, 3), their `balls` (N, 4) and `on_surface` (N,), and the true `axis` (A, 4)."""

    points: np.ndarray
    balls: np.ndarray
    on_surface: np.ndarray
    axis: np.ndarray | None


def generate_scan(
    rng: np.random.Generator, family: str, count: int, for_scoring: bool
) -> SolidScan:
    """A random solid of this family, in a random pose.

    A scan for scoring is whole, has `count` random points, and comes with its axis. A scan for
    training may be denser, sparser, noisy, uneven or partial, with outliers and inner surfaces.
    """
    solid = FAMILIES[family](rng)
    surface = solid.surface(rng, max(_DENSE, 3 * count))
    if for_scoring:
        axis = solid.medial_balls(surface, np.arange(max(count, _AXIS_SAMPLES)))
        points = surface.points[:count]
        scan = SolidScan(points, significant_balls(points, axis), np.ones(count, bool), axis)
    else:
        count = int(count * pick(rng, [1, 2.5, rng.uniform(0.2, 1)], p=[0.53, 0.45, 0.02]))
        rows = _visible_rows(rng, surface, count, round_limbs=family in ("branches", "tube"))
        extras = _spurious_points(rng, surface, len(rows))
        points = np.concatenate([surface.points[rows], extras])
        balls = significant_balls(points, solid.medial_balls(surface, rows))
        noise = pick(rng, [0, 0, 0.002, 0.008]) * rng.random() * rng.normal(size=points.shape)
        scan = SolidScan(points + noise, balls, np.arange(len(points)) < len(rows), None)
    if rng.random() < 0.5:
        rotation = Rotation.random(None, rng).as_matrix()
        for placed in (scan.points, scan.balls, scan.axis):
            if placed is not None:
                placed[:, :3] = placed[:, :3] @ rotation.T
    return scan


def _visible_rows(
    rng: np.random.Generator, surface: SurfaceSamples, count: int, round_limbs: bool
) -> np.ndarray:
    """Choose about `count` samples, perhaps with uneven density, from one side, or with holes."""
    probability = np.ones(len(surface.points))
    view = unit(rng.normal(size=3))
    if rng.random() < 0.12:
        probability *= np.exp(surface.points @ view * rng.uniform(0.3, 1.2))
    # Only round limbs are seen from one side: one face of a box would look like a thin plate.
    if round_limbs and rng.random() < 0.3:
        probability *= surface.normals @ view > rng.uniform(-0.4, 0.15)
    if rng.random() < 0.12:
        for hole in surface.points[-rng.integers(1, 5) :]:
            probability *= np.linalg.norm(surface.points - hole, axis=1) > rng.uniform(0.05, 0.2)
    return np.argsort(rng.exponential(size=len(probability)) / (probability + 1e-9))[
        : count + count // 50
    ]


def _spurious_points(rng: np.random.Generator, surface: SurfaceSamples, count: int) -> np.ndarray:
    """Inner surfaces, which models built from overlapping parts have, and outliers."""
    buried = int(count * len(surface.buried) / len(surface.points)) * (rng.random() < 0.5)
    outliers = int(count * 0.02 * rng.random()) * (rng.random() < 0.12)
    scattered = surface.points[:outliers] + 0.1 * rng.normal(size=(outliers, 3))
    return np.concatenate([surface.buried[:buried], scattered])
