"""Things that are no person: generated objects, and sculptures as smooth and limbed as a body."""

from functools import cache

import numpy as np
from numpy.random import Generator

from skelight.bodies import armature
from skelight.bodies.rotations import from_vectors
from skelight.synthetic import curve_scans, families, tube_families
from skelight.synthetic.choices import pick
from skelight.synthetic.people.attachments import RINGS, add_blob, add_tube
from skelight.synthetic.people.body_bank import BodyBank
from skelight.synthetic.people.person import Person, Posed

_OBJECTS = 300
_POINTS = 3000
_ALONG = np.linspace(0, 1, RINGS)[:, None]
_BEZIER = np.hstack([(1 - _ALONG) ** 2, 2 * _ALONG * (1 - _ALONG), _ALONG**2])


def object_points(rng: Generator) -> np.ndarray:
    """(N, 3) on a solid, a plant or another shape of tubes, at any rotation."""
    return _object(int(rng.integers(_OBJECTS))) @ from_vectors(rng.normal(0, 2, 3))


@cache
def _object(number: int) -> np.ndarray:
    rng = np.random.default_rng([3, number])
    if number % 3:
        family = pick(rng, [*families.FAMILIES, *4 * ["assembly"], *3 * ["bulk"]])
        points = families.FAMILIES[family](rng).surface(rng, _POINTS).points
    else:
        family = pick(rng, [*tube_families.TRAINED, *3 * ["body"]])
        points = curve_scans.training_scan(rng, family, 4000).samples.points
    return rng.permutation(points)[:_POINTS].astype(np.float32)


def sculpture(rng: Generator, bank: BodyBank) -> Posed:
    """Rounded masses joined by curved tubes, with loops and loose ends, and perhaps on a plinth."""
    statue = Person(bank, 0)
    statue.meshes.clear()
    masses = rng.normal(size=(rng.integers(3, 8), 3)) * rng.uniform(
        [0.15, 0.2, 0.03], [0.4, 0.5, 0.2]
    )
    radii = rng.uniform(0.04, 0.17, len(masses))
    for centre, radius in zip(masses, radii, strict=True):
        add_blob(statue, 0, centre, radius * rng.uniform(1, 1.5, 3))
    links = [(mass, rng.integers(mass)) for mass in range(1, len(masses))]
    links += [rng.choice(len(masses), 2, replace=False) for _ in range(rng.integers(4))]
    for start, end in links:
        bend = (masses[start] + masses[end]) / 2 + rng.normal(0, [0.2, 0.2, 0.1])
        girths = np.array([radii[start], 0.1, radii[end]]) * rng.uniform([0.5, 0.1, 0.5], 1)
        add_tube(statue, 0, _BEZIER @ [masses[start], bend, masses[end]], _BEZIER @ girths)
    if rng.random() < 0.4:
        plinth = rng.uniform([0.2, 0.04, 0.15], [0.6, 0.12, 0.3])
        add_blob(statue, 0, masses[masses[:, 1].argmin()] - [0, 0.1, 0], plinth, 0.5)
    return statue.posed(np.tile(np.eye(3), (len(armature.BONES), 1, 1)), np.zeros(2))
