from dataclasses import dataclass

import numpy as np
import pytest

from tests.support.known import tubes

STEM_RADIUS = 0.008


@dataclass
class Blade:
    """A flat leaf whose midrib is a circular arc, from `angle` to the vertical on by `bend`."""

    height: float
    azimuth: float
    length: float
    width: float
    angle: float = 45.0
    bend: float = 60.0

    def outline(self, along):
        return np.sin(np.pi * (0.06 + 0.94 * along))

    @property
    def area(self):
        return self.length * self.width * (1 + np.cos(0.06 * np.pi)) / (0.94 * np.pi)

    @property
    def inclination(self):
        along = np.linspace(0, 1, 1000)
        return np.average(np.abs(90 - self.angle - self.bend * along), weights=self.outline(along))

    def points(self, rng, density):
        along, across = rng.uniform([0, -1], 1, (int(density * self.length * self.width), 2)).T
        along, across = (v[np.abs(across) < self.outline(along)] for v in (along, across))
        first, bend, azimuth = np.radians([self.angle, self.bend, self.azimuth])
        out = STEM_RADIUS + self.length / bend * (np.cos(first) - np.cos(first + bend * along))
        up = self.height + self.length / bend * (np.sin(first + bend * along) - np.sin(first))
        flat = (out + 1j * across * self.width / 2) * np.exp(1j * azimuth)
        return np.column_stack([flat.real, flat.imag, up])


class Plant:
    """A straight stem with four leaves. `organs` is 0 on the stem, and else the leaf's number."""

    def __init__(self, growth=1.0, count=4, density=80_000):
        self.blades = [
            Blade(0.12 * growth, 20, 0.22 * growth, 0.05, 55, 70),
            Blade(0.22 * growth, 170, 0.3 * growth, 0.06),
            Blade(0.34 * growth, 290, 0.36 * growth, 0.07, 40, 100),
            Blade(0.44 * growth, 70, 0.26 * growth, 0.05, 35, 40),
        ][:count]
        self.stem_length, rng = self.blades[-1].height, np.random.default_rng(0)
        stem = [[0, 0, 0], [0, 0, self.stem_length]], STEM_RADIUS
        parts = [tubes(stem, count=int(density * self.stem_length * 2 * np.pi * STEM_RADIUS))]
        parts += [blade.points(rng, density) for blade in self.blades]
        self.organs = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        self.points = np.vstack(parts) + rng.normal(0, 0.0002, (len(self.organs), 3))
        self.height = self.points[:, 2].max()

    def save(self, path, header="x y z organ", organs=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = np.column_stack([self.points, self.organs if organs is None else organs])
        np.savetxt(path, rows, "%.5f %.5f %.5f %d", header=header, comments="")


@pytest.fixture(scope="session")
def grow():
    return Plant


@pytest.fixture(scope="session")
def plant():
    return Plant()
