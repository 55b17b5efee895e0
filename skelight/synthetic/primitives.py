"""Solids in their own frame, with their length along z, that can be sampled and tested exactly."""

from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from skelight.geometry.vectors import unit
from skelight.runtime.jit import compiled


class Primitive(Protocol):
    @property
    def area(self) -> float: ...

    @property
    def half_sizes(self) -> np.ndarray:
        """(3,) of a box about the origin that holds the solid."""

    def sample(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Points spread evenly over the surface, and their outward normals."""

    def contains(self, points: np.ndarray) -> np.ndarray: ...


# Which axes a patch of a rounded box is curved or capped in: 3 faces, 3 edges and the corners.
_PATCHES = np.array(list(product((False, True), repeat=3))[1:])


@dataclass
class Box:
    """A box whose edges are rounded to the radius `rounding`."""

    half_sizes: np.ndarray
    rounding: float = 0.0

    @property
    def area(self) -> float:
        return float(self._patch_areas().sum())

    def sample(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        capped = _PATCHES[draw(rng, self._patch_areas(), count)]
        normals = unit(rng.normal(size=(count, 3)) * capped)
        on_core = np.where(capped, np.sign(normals), rng.uniform(-1, 1, (count, 3)))
        return on_core * (self.half_sizes - self.rounding) + self.rounding * normals, normals

    def contains(self, points: np.ndarray) -> np.ndarray:
        beyond = np.maximum(np.abs(points) - (self.half_sizes - self.rounding), 0)
        return np.vecdot(beyond, beyond) <= self.rounding**2

    def _patch_areas(self) -> np.ndarray:
        spans = np.where(_PATCHES, 1, 2 * (self.half_sizes - self.rounding)).prod(axis=1)
        girths = np.array([2, 2 * np.pi * self.rounding, 4 * np.pi * self.rounding**2])
        return spans * girths[_PATCHES.sum(axis=1) - 1]


@dataclass
class Lathe:
    """An anticlockwise polygon (P, 2) of (distance from z, z), turned about z."""

    profile: np.ndarray

    @classmethod
    def filled(cls, radii: np.ndarray, heights: np.ndarray) -> Lathe:
        """The solid inside a side that rises through `heights`, closed by flat ends."""
        return cls(np.column_stack([[0, *radii, 0], [heights[0], *heights, heights[-1]]]))

    @classmethod
    def capsule(cls, bottom: float, top: float, half_length: float) -> Lathe:
        """The hull of two balls of these radii."""
        slope = np.arcsin(np.clip((bottom - top) / (2 * half_length), -0.9, 0.9))
        lower, upper = np.linspace(-np.pi / 2, slope, 24), np.linspace(slope, np.pi / 2, 24)
        return cls(
            np.concatenate(
                [
                    bottom * _circle(lower) - [0, half_length],
                    top * _circle(upper) + [0, half_length],
                ]
            )
        )

    @classmethod
    def shell(cls, wall: np.ndarray, half_thickness: float) -> Lathe:
        """A wall (P, 2), thickened to both sides."""
        along = unit(np.gradient(wall, axis=0))
        aside = half_thickness * np.column_stack([along[:, 1], -along[:, 0]])
        profile = np.concatenate([wall + aside, (wall - aside)[::-1]])
        return cls(np.column_stack([np.maximum(profile[:, 0], 0), profile[:, 1]]))

    @classmethod
    def ring(cls, radius: float, thickness: float) -> Lathe:
        """A torus."""
        return cls(thickness * _circle(np.linspace(0, 2 * np.pi, 64, endpoint=False)) + [radius, 0])

    @property
    def half_sizes(self) -> np.ndarray:
        return np.abs(self.profile).max(axis=0)[[0, 0, 1]]

    @property
    def area(self) -> float:
        return float(self._band_areas().sum())

    def sample(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        band = draw(rng, self._band_areas(), count)
        start, step = self.profile[band], self._steps()[band]
        # The area grows with the distance from z, so invert its integral along the band.
        near, far, share = start[:, 0], start[:, 0] + step[:, 0], rng.random(count)
        radius = np.sqrt(near**2 + share * (far**2 - near**2))
        along = share * (near + far) / np.maximum(near + radius, 1e-12)
        around = _circle(rng.uniform(0, 2 * np.pi, count))
        points = np.column_stack([radius[:, None] * around, start[:, 1] + along * step[:, 1]])
        return points, unit(np.column_stack([step[:, 1:] * around, -step[:, 0]]))

    def contains(self, points: np.ndarray) -> np.ndarray:
        radius = np.hypot(points[:, 0], points[:, 1]) + 1e-9
        return _in_polygon(self.profile, radius, np.ascontiguousarray(points[:, 2]))

    def _steps(self) -> np.ndarray:
        return np.roll(self.profile, -1, axis=0) - self.profile

    def _band_areas(self) -> np.ndarray:
        steps = self._steps()
        return np.pi * (2 * self.profile[:, 0] + steps[:, 0]) * np.linalg.norm(steps, axis=1)


def draw(rng: np.random.Generator, weights: np.ndarray, count: int) -> np.ndarray:
    """`count` indices, each as likely as its weight."""
    return rng.choice(len(weights), count, p=np.maximum(weights, 0) / np.maximum(weights, 0).sum())


def _circle(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


@compiled()
def _in_polygon(polygon: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    crossings = np.zeros(len(x), np.int64)
    for side in range(len(polygon)):
        (x0, y0), (x1, y1) = polygon[side - 1], polygon[side]
        if y0 != y1:
            slope = (x1 - x0) / (y1 - y0)
            for i in range(len(x)):
                crossings[i] += ((y0 > y[i]) != (y1 > y[i])) & (x[i] < x0 + (y[i] - y0) * slope)
    return crossings % 2 == 1
