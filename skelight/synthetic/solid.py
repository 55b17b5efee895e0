"""Unions of warped and placed primitives, and their medial balls."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from skelight.geometry.balls import tangent_radii
from skelight.geometry.vectors import unit
from skelight.synthetic.primitives import Primitive

# Balls start this far under the surface, so that a profile's facets do not cut them short.
_INSET = 4e-4
_LARGEST_RADIUS = 2.0


@dataclass
class Part:
    """A primitive that is flattened, tapered, rippled, swept, bent and then placed.

    Attributes:
        flatten: the factor on its x.
        taper: (2,) how much x and y grow from its middle to its top, each within (-1, 1).
        ripples: (R, 4) waves that shift x, each as height, wave numbers in y and z, and phase.
        sweep: the shift in y per unit of z.
        curvature: of the arc that z is bent into, toward x.
    """

    primitive: Primitive
    flatten: float = 1.0
    taper: np.ndarray = field(default_factory=lambda: np.zeros(2))
    ripples: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    sweep: float = 0.0
    curvature: float = 0.0
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))

    def transform(self, points: np.ndarray) -> np.ndarray:
        """Map `points` (N, 3) from the primitive's frame to the solid's."""
        z = points[:, 2]
        x, y = (points[:, :2] * self._widths(z)).T
        x = x + self._ripple(y, z)
        if self.curvature:
            arm, angle = 1 / self.curvature - x, self.curvature * z
            x, height = 1 / self.curvature - arm * np.cos(angle), arm * np.sin(angle)
        else:
            height = z
        return np.column_stack([x, y + self.sweep * z, height]) @ self.rotation.T + self.position

    def contains(self, points: np.ndarray) -> np.ndarray:
        """(N,) which of `points` (N, 3) are inside, found by inverting `transform`."""
        low, high = self.bounds
        within = (points > low) & (points < high)
        near = np.flatnonzero(within[:, 0] & within[:, 1] & within[:, 2])
        x, y, z = ((points[near] - self.position) @ self.rotation).T
        if self.curvature:
            back, up = 1 - self.curvature * x, self.curvature * z
            x, z = (1 - np.hypot(back, up)) / self.curvature, np.arctan2(up, back) / self.curvature
        y = y - self.sweep * z
        across = np.column_stack([x - self._ripple(y, z), y]) / self._widths(z)
        inside = np.zeros(len(points), bool)
        inside[near] = self.primitive.contains(np.column_stack([across, z]))
        return inside

    def sample(self, rng: np.random.Generator, density: float) -> tuple[np.ndarray, np.ndarray]:
        """About `density` points (N, 3) per unit of area, by rejection, and their normals."""
        most_stretch = 1 + np.abs(self.taper).max() + abs(self.sweep) / 2
        most_stretch *= 1 + abs(self.curvature) * self.flatten * self.primitive.half_sizes[0]
        most_stretch *= np.hypot(1, self.ripples[:, 0] @ np.hypot(*self.ripples[:, 1:3].T))
        count = max(1, int(density * self.primitive.area * most_stretch))
        local, normals = self.primitive.sample(rng, count)
        points = self.transform(local)
        first = unit(np.cross(normals, [0.48, 0.6, 0.64]))
        sides = [
            self.transform(local + 1e-6 * side) - points
            for side in (first, np.cross(normals, first))
        ]
        patches = np.cross(*sides) * (1e12 * np.linalg.det(self.rotation))
        kept = rng.random(count) * most_stretch < np.sqrt(np.vecdot(patches, patches))
        return points[kept], unit(patches[kept])

    def moved(self, rotation: np.ndarray, shift: np.ndarray | float = 0.0) -> Part:
        """The part after a `rotation` (3, 3) about the solid's origin, and then a `shift`."""
        return replace(
            self, rotation=rotation @ self.rotation, position=rotation @ self.position + shift
        )

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest corner (3,) of a box that holds the part."""
        frame = np.array(list(product((-1, 1), (-1, 1), np.linspace(-1, 1, 33))))
        corners = self.transform(frame * self.primitive.half_sizes)
        margin = 0.01 + 2 * self.ripples[:, 0].sum()
        return corners.min(axis=0) - margin, corners.max(axis=0) + margin

    def _ripple(self, y: np.ndarray, z: np.ndarray) -> np.ndarray | int:
        return sum(
            height * np.sin(ky * y + kz * z + phase) for height, ky, kz, phase in self.ripples
        )

    def _widths(self, z: np.ndarray) -> np.ndarray:
        height = np.clip(z / self.primitive.half_sizes[2], -1, 1)
        return (1 + height[:, None] * self.taper) * [self.flatten, 1]


@dataclass
class SurfaceSamples:
    """Dense samples of a solid in random order: `points`, `normals`, and the `buried` points."""

    points: np.ndarray
    normals: np.ndarray
    buried: np.ndarray


@dataclass
class Solid:
    """The union of its parts. It should be about two units across."""

    parts: list[Part]

    def contains(self, points: np.ndarray) -> np.ndarray:
        return np.logical_or.reduce([part.contains(points) for part in self.parts])

    def surface(self, rng: np.random.Generator, count: int) -> SurfaceSamples:
        """At least `count` points, spread evenly over the outside."""
        density = 1.4 * count / sum(part.primitive.area for part in self.parts)
        while True:
            sampled = [part.sample(rng, density) for part in self.parts]
            points, normals = (np.concatenate(column) for column in zip(*sampled, strict=True))
            order = rng.permutation(len(points))
            points, normals = points[order], normals[order]
            buried = self.contains(points + _INSET * normals)
            if (outside := int(np.count_nonzero(~buried))) >= count:
                return SurfaceSamples(points[~buried], normals[~buried], points[buried])
            density *= 1.1 * count / max(outside, count / 10)

    def medial_balls(self, surface: SurfaceSamples, rows: np.ndarray) -> np.ndarray:
        """(len(rows), 4) the largest inner ball that touches each of these surface points."""
        normals = surface.normals[rows]
        starts = surface.points[rows] - _INSET * normals
        radii = np.minimum(tangent_radii(starts, -normals, surface.points), _LARGEST_RADIUS)
        # In a thin wall a ball can swell between the samples, so find the far side exactly.
        leaks = ~self.contains(starts - radii[:, None] * normals)
        thin = np.flatnonzero((radii < 0.04) | leaks)
        thin = thin[~self.contains(starts[thin] - 2 * radii[thin, None] * normals[thin])]
        low, step = np.zeros(len(thin)), radii[thin]
        for _ in range(9):
            step = step / 2
            low += step * self.contains(starts[thin] - 2 * (low + step)[:, None] * normals[thin])
        radii[thin] = np.maximum(low + step / 2 - _INSET / 2, 0)
        radii += _INSET
        return np.column_stack([surface.points[rows] - radii[:, None] * normals, radii])
