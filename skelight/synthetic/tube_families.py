"""The families of figures. Those in `HELD_OUT` neither train nor choose settings."""

from collections.abc import Callable
from typing import SupportsIndex

import numpy as np

from skelight.geometry.vectors import unit
from skelight.synthetic import plants
from skelight.synthetic.choices import pick
from skelight.synthetic.tubes import UP, Tube, TubeModel


def vessels(figure: TubeModel) -> None:
    """Winding tubes with side branches, some of which rejoin."""
    rng = figure.rng
    radius = figure.between(0.008, 0.045)
    plants.stem(figure, radius, rng.uniform(0.5, 1), rng.uniform(0.2, 0.6))
    for _ in range(rng.integers(2, 12)):
        parent = figure.strands[rng.integers(len(figure.strands))]
        joint = parent.at(rng.uniform(0.2, 0.8))
        thickness = max(parent.radii[joint[1]] * figure.between(0.3, 1), radius / 8)
        figure.sprout(joint, rng.uniform(25, 100), rng.uniform(0.2, 0.7), thickness, 0.8, 0.5)
    _rejoin(figure, rng.integers(0, 6), bow=0.25)


def pipes(figure: TubeModel) -> None:
    """Straight runs, round or square, with tees, crosses, elbows and loops."""
    rng = figure.rng
    radius = figure.between(0.008, 0.05)
    figure.style |= {"roughness": 0.0, "squareness": pick(rng, [2.0, 2.0, 2.0, 6.0])}
    plants.stem(figure, radius, 1.0, 0.0)
    for _ in range(rng.integers(2, 10)):
        parent = figure.strands[rng.integers(len(figure.strands))]
        joint = parent.at(pick(rng, [0.25, 0.5, 0.75, 1.0]))
        thickness = parent.radii[0] * pick(rng, [1.0, 1.0, 0.7, 0.45])
        angle = pick(rng, [90, 90, 90, 60, 45])
        figure.sprout(joint, angle, rng.uniform(0.3, 0.9), max(thickness, radius / 5), 1.0, 0.0)
    _rejoin(figure, rng.integers(1, 7), bow=pick(rng, [0.0, 0.0, 0.5]))


def body(figure: TubeModel) -> None:
    """A bulging trunk with jointed limbs, some of which end in a paw or in fingers."""
    rng = figure.rng
    radius = figure.between(0.07, 0.16 if figure.tidy else 0.32)
    figure.style |= {"caps": (1.0, 1.0), "flatness": rng.uniform(1, 1.3 if figure.tidy else 1.9)}
    path = figure.wander(np.zeros(3), UP, 1, radius / 2, 0.12)
    trunk = figure.tube(path, radius * _swelling(figure, len(path)))
    assert trunk is not None
    figure.style["flatness"] = rng.uniform(1, 1.3)
    for share in [0, 0, 1, 1, *rng.choice([0, 0.5, 1], rng.integers(0, 4))]:
        joint, thickness = trunk.at(share), radius * figure.between(0.22, 0.65)
        outward = figure.turned(trunk.tangents[joint[1]], 90 + (0.5 - share) * rng.uniform(0, 150))
        length, pull = rng.uniform(0.6, 1.4), rng.normal(0, 0.8, 3)
        path = figure.wander(trunk.path[joint[1]], outward, length, thickness / 2, 0.3, pull)
        flare = 1 + rng.uniform(0, 1) * np.exp(-np.linspace(0, 4, len(path)))
        radii = np.minimum(thickness * flare * _swelling(figure, len(path)), radius * 0.9)
        limb = figure.tube(path, radii, rng.uniform(0.4, 0.9), start=joint)
        for _ in range(pick(rng, [0, 0, 0, 1, 3]) if limb else 0):
            assert limb is not None
            size = limb.radii[-1]
            figure.sprout(limb.at(1), rng.uniform(20, 80), size * rng.uniform(3, 7), size * 0.45)
    if not figure.tidy:
        _rejoin(figure, pick(rng, [0, 0, 2]), bow=0.3)


def rods(figure: TubeModel) -> None:
    """A few separate tubes, from stubs to threads, some side by side."""
    rng = figure.rng
    radius = figure.between(0.003, 0.04 if figure.tidy else 0.2)
    first = plants.stem(figure, radius, rng.uniform(0.5, 1), pick(rng, [0, 0.2, 0.9]) * 0.99)
    for _ in range(rng.integers(0, 4)):
        shift = figure.turned(UP, 90) * (radius * rng.uniform(2.5, 9) + 0.15 * figure.tidy)
        direction = figure.turned(first.tangents[0], pick(rng, [0, 10, 60]))
        thickness = radius * figure.between(0.3, 1.2)
        figure.tube(figure.wander(shift, direction, rng.uniform(0.5, 1), thickness, 0.1), thickness)


def ladder(figure: TubeModel) -> None:
    rng = figure.rng
    radius, width = figure.between(0.008, 0.02), rng.uniform(0.2, 0.4)
    left = plants.stem(figure, radius, 1.0, rng.uniform(0, 0.1))
    right = figure.tube(left.path + np.array([width, 0, 0]), radius)
    for share in np.linspace(0.15, 0.85, rng.integers(2, 6)) if right else []:
        assert right is not None
        figure.link(left.at(share), right.at(share), radius * rng.uniform(0.5, 1))


def wheel(figure: TubeModel) -> None:
    """A rim, spokes, and an axle through the hub."""
    rng = figure.rng
    radius = figure.between(0.01, 0.03)
    axle = figure.tube(np.outer(np.linspace(-0.25, 0.25, 21), UP), radius * 1.3)
    angles = np.linspace(0, 2 * np.pi, 97)
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.sin(2 * angles) * 0.1]) / 2
    rim = figure.tube(circle, radius, across=UP)
    assert axle is not None and rim is not None
    rim.end, rim.caps = (rim, 0), (None, None)
    for share in np.linspace(0.05, 1.05, rng.integers(3, 6), endpoint=False):
        figure.link(axle.at(0.5), rim.at(share), radius * rng.uniform(0.5, 0.9), bow=0.05)


def coral(figure: TubeModel) -> None:
    """Every tip divides in two, with no main axis."""
    rng = figure.rng
    radius = figure.between(0.012, 0.035)
    tips = [figure.tube(figure.wander(np.zeros(3), UP, 0.35, radius, 0.1), radius, 0.9)]
    for order in range(rng.integers(2, 5)):
        parents, tips = [tip for tip in tips if tip], []
        for parent in parents:
            side = figure.turned(parent.tangents[-1], 90) * rng.uniform(0.4, 0.9)
            for heading in unit(parent.tangents[-1] + np.array([side, -side])):
                length, thickness = 0.34 * 0.85**order * rng.uniform(0.8, 1.2), parent.radii[-1]
                path = figure.wander(parent.path[-1], heading, length, thickness, 0.15)
                tips.append(figure.tube(path, thickness * 0.8, 0.9, start=parent.at(1)))


def roots(figure: TubeModel) -> None:
    """A tapering taproot with thin, winding laterals that sink."""
    rng = figure.rng
    radius = figure.between(0.02, 0.05)
    tap = figure.tube(figure.wander(UP, -UP, 1, radius / 2, 0.2), radius, 0.2)
    assert tap is not None
    for share in np.linspace(0.1, 0.75, rng.integers(4, 11)):
        length, thickness = rng.uniform(0.25, 0.55), figure.between(0.004, 0.009)
        figure.sprout(tap.at(share), rng.uniform(55, 95), length, thickness, 0.7, 0.45, -UP)


def vine(figure: TubeModel) -> None:
    """A helix with tendrils, around a pole that it does not touch."""
    rng = figure.rng
    radius, coil, along = (
        figure.between(0.006, 0.016),
        rng.uniform(0.16, 0.28),
        np.arange(160) / 159,
    )
    angles = 2 * np.pi * rng.uniform(1.5, 3.5) * along
    path = np.column_stack([coil * np.cos(angles), coil * np.sin(angles), along])
    helix = figure.tube(path, radius, 0.7, across=UP)
    assert helix is not None
    if rng.random() < 0.5:
        figure.tube(np.outer(np.linspace(0, 1.1, 50), UP), radius * 1.5)
    for share in np.linspace(0.15, 0.85, rng.integers(2, 7)):
        figure.sprout(helix.at(share), rng.uniform(45, 90), rng.uniform(0.15, 0.3), radius * 0.6)


def _swelling(figure: TubeModel, count: int) -> np.ndarray:
    rates, phases = figure.rng.uniform(2, 12, 2), figure.rng.uniform(0, 6.3, 2)
    return np.exp(np.sin(np.outer(np.linspace(0, 1, count), rates) + phases) @ [0.15, 0.1])


def _rejoin(figure: TubeModel, tries: SupportsIndex, bow: float) -> None:
    rng = figure.rng
    for _ in range(tries if len(figure.strands) > 1 else 0):
        pair: list[Tube] = [figure.strands[n] for n in rng.permutation(len(figure.strands))[:2]]
        a, b = (strand.at(pick(rng, [0.4, 0.7, 1.0])) for strand in pair)
        figure.link(a, b, min(a[0].radii[a[1]], b[0].radii[b[1]]) * rng.uniform(0.7, 1), bow)


Family = Callable[[TubeModel], None]
PLANTS: dict[str, Family] = {
    family.__name__: family
    for family in (
        plants.herb,
        plants.leafy_herb,
        plants.legume,
        plants.seedling,
        plants.tree,
        plants.leafy_tree,
    )
}
TRAINED: dict[str, Family] = PLANTS | {
    f.__name__: f for f in (vessels, pipes, body, rods, plants.lone_leaf)
}
HELD_OUT: dict[str, Family] = {f.__name__: f for f in (ladder, wheel, coral, roots, vine)}


def build_tube_model(rng: np.random.Generator, family: str, tidy: bool) -> TubeModel:
    figure = TubeModel(rng, tidy)
    (TRAINED | HELD_OUT)[family](figure)
    return figure
