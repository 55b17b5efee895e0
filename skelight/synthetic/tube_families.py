"""The families of models. Those in `HELD_OUT` neither train nor choose settings."""

from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from skelight.core.labels import Label
from skelight.geometry.vectors import unit
from skelight.synthetic import crops, plants
from skelight.synthetic.choices import pick
from skelight.synthetic.tubes import UP, Tube, TubeModel


def vessels(model: TubeModel) -> None:
    """Winding tubes with side branches, some of which rejoin."""
    rng = model.rng
    radius = model.log_uniform(0.008, 0.045)
    plants.stem(model, radius, rng.uniform(0.5, 1), rng.uniform(0.2, 0.6))
    for _ in range(rng.integers(2, 12)):
        parent = model.tubes[rng.integers(len(model.tubes))]
        joint = parent.at(rng.uniform(0.2, 0.8))
        thickness = max(parent.radii[joint[1]] * model.log_uniform(0.3, 1), radius / 8)
        model.add_branch(joint, rng.uniform(25, 100), rng.uniform(0.2, 0.7), thickness, 0.8, 0.5)
    _rejoin(model, rng.integers(0, 6), bow=0.25)
    for tube in model.tubes if not model.tidy and rng.random() < 0.35 else []:
        # A stenosis or an aneurysm, a few radii long.
        positions = (np.linspace(0, 1, len(tube.radii)) - rng.uniform(0.2, 0.8)) * tube.length
        bump = np.exp(-((positions / (tube.radii[0] * rng.uniform(1.2, 4))) ** 2))
        tube.radii *= 1 + bump * pick(rng, [0.0, -rng.uniform(0.3, 0.9), rng.uniform(-0.9, 1.2)])


def pipes(model: TubeModel) -> None:
    """Straight runs, round or square, with tees, crosses, elbows and loops."""
    rng = model.rng
    radius = model.log_uniform(0.008, 0.05)
    model.style |= {"roughness": 0.0, "squareness": pick(rng, [2.0, 2.0, 2.0, 6.0])}
    plants.stem(model, radius, 1.0, 0.0)
    for _ in range(rng.integers(2, 10)):
        parent = model.tubes[rng.integers(len(model.tubes))]
        joint = parent.at(pick(rng, [0.25, 0.5, 0.75, 1.0]))
        thickness = parent.radii[0] * pick(rng, [1.0, 1.0, 0.7, 0.45])
        angle = pick(rng, [90, 90, 90, 60, 45])
        model.add_branch(joint, angle, rng.uniform(0.3, 0.9), max(thickness, radius / 5), 1.0, 0.0)
    _rejoin(model, rng.integers(1, 7), bow=pick(rng, [0.0, 0.0, 0.5]))


def body(model: TubeModel) -> None:
    """A bulging trunk with jointed limbs, some of which end in a paw or in fingers."""
    rng = model.rng
    radius = model.log_uniform(0.07, 0.16 if model.tidy else 0.32)
    model.style |= {"caps": (1.0, 1.0), "flatness": rng.uniform(1, 1.3 if model.tidy else 1.9)}
    path = model.random_path(np.zeros(3), UP, 1, radius / 2, 0.12)
    trunk = model.add_tube(path, radius * _swelling(model, len(path)))
    assert trunk is not None
    model.style["flatness"] = rng.uniform(1, 1.3)
    for share in [0, 0, 1, 1, *rng.choice([0, 0.5, 1], rng.integers(0, 4))]:
        joint, thickness = trunk.at(share), radius * model.log_uniform(0.22, 0.65)
        outward = model.direction_at_angle(
            trunk.tangents[joint[1]], 90 + (0.5 - share) * rng.uniform(0, 150)
        )
        length, pull = rng.uniform(0.6, 1.4), rng.normal(0, 0.8, 3)
        path = model.random_path(trunk.path[joint[1]], outward, length, thickness / 2, 0.3, pull)
        flare = 1 + rng.uniform(0, 1) * np.exp(-np.linspace(0, 4, len(path)))
        radii = np.minimum(thickness * flare * _swelling(model, len(path)), radius * 0.9)
        limb = model.add_tube(path, radii, rng.uniform(0.4, 0.9), start=joint)
        for _ in range(pick(rng, [0, 0, 0, 1, 3]) if limb else 0):
            assert limb is not None
            size = limb.radii[-1]
            model.add_branch(limb.at(1), rng.uniform(20, 80), size * rng.uniform(3, 7), size * 0.45)
    if not model.tidy:
        _rejoin(model, pick(rng, [0, 0, 2]), bow=0.3)


def rods(model: TubeModel) -> None:
    """A few separate tubes, from stubs to threads, some side by side."""
    rng = model.rng
    radius = model.log_uniform(0.003, 0.04 if model.tidy else 0.2)
    if not model.tidy and rng.random() < 0.45:  # a stump or a log
        plants.stem(model, rng.uniform(0.1, 0.4), rng.uniform(0.7, 1), rng.uniform(0, 0.05))
        return
    first = plants.stem(model, radius, rng.uniform(0.5, 1), pick(rng, [0, 0.2, 0.9]) * 0.99)
    for _ in range(rng.integers(0, 4)):
        shift = model.direction_at_angle(UP, 90) * (
            radius * rng.uniform(2.5, 9) + 0.15 * model.tidy
        )
        direction = model.direction_at_angle(first.tangents[0], pick(rng, [0, 10, 60]))
        thickness = radius * model.log_uniform(0.3, 1.2)
        model.add_tube(
            model.random_path(shift, direction, rng.uniform(0.5, 1), thickness, 0.1), thickness
        )


def ring(model: TubeModel) -> None:
    """A ring, from slender to so fat that its hole is narrower than it, with a few tails."""
    rng = model.rng
    radius, angles = model.log_uniform(0.05, 0.3), np.linspace(0, 2 * np.pi, 49)
    circle = np.column_stack([np.cos(angles) * rng.uniform(1, 1.5), np.sin(angles), 0 * angles]) / 2
    model.style["flatness"] = 1.0
    rim = model.add_tube(circle, radius, across=UP)
    assert rim is not None
    rim.end, rim.caps = (rim, 0), (None, None)
    for share in rng.uniform(0.05, 0.95, rng.integers(0, 4)):
        length, thickness = rng.uniform(0.8, 2), radius * rng.uniform(0.3, 1)
        model.add_branch(rim.at(share), rng.uniform(60, 90), length, thickness, 0.9, 0.1)


def neuron(model: TubeModel) -> None:
    """A round cell body with thin, branching dendrites."""
    rng = model.rng
    radius = model.log_uniform(0.05, 0.2)
    path = np.outer([-1, 0, 1], UP) * radius * model.log_uniform(0.01, 0.3)
    soma = model.add_tube(path, radius, caps=(1.0, 1.0), flatness=1.0)
    assert soma is not None
    for _ in range(rng.integers(2, 8)):
        angle, thickness = rng.uniform(0, 180), radius * model.log_uniform(0.08, 0.3)
        bend = pick(rng, [0.0, 0.3])
        dendrite = model.add_branch(soma.at(0.5), angle, rng.uniform(0.5, 1), thickness, 0.6, bend)
        if dendrite and rng.random() < 0.3:
            joint = dendrite.at(rng.uniform(0.45, 0.8))
            model.add_branch(joint, rng.uniform(25, 70), 0.3, 0.6 * thickness)


def furniture(model: TubeModel) -> None:
    """Slabs and boxes on legs. They have no axis and are no leaves, so they count as ground."""
    rng = model.rng
    radius, height = model.log_uniform(0.02, 0.08), pick(rng, [0.1, rng.uniform(0.4, 1)])
    half = rng.uniform(0.3, 0.5) * np.array([pick(rng, [1, rng.uniform(1, 2)]), 1])
    model.style |= {"roughness": 0.0, "squareness": pick(rng, [2.0, 8.0])}
    for corner in (half - radius) * [[1, 1], [1, -1], [-1, 1], [-1, -1]]:
        model.add_tube(np.linspace([*corner, 0], [*corner, height], 12), radius)

    def add_box(centre: Any, half: Any, bottom: float, top: float, squareness: float) -> None:
        path = np.array([[*centre, z] for z in (bottom, bottom, top, top)])
        radii = np.sqrt(np.prod(half)) * np.array([0.01, 1, 1, 0.01])
        form = Label.GROUND, half[0] / half[1], squareness
        model.tubes.append(Tube(path, radii, *form, across=np.array([1.0, 0, 0])))

    top, squareness = height + model.log_uniform(0.02, 0.6), model.log_uniform(4, 40)
    add_box((0, 0), half, height, top, squareness)
    thin = model.log_uniform(0.015, 0.12)
    if rng.random() < 0.75:  # a back
        add_box((0, half[1]), (half[0], thin), top, top + rng.uniform(0.4, 1.1), squareness)
    for side in (-1, 1) if rng.random() < 0.3 else ():
        add_box((side * half[0], 0), (thin, half[1]), 0, top + 0.3, squareness)


def ladder(model: TubeModel) -> None:
    rng = model.rng
    radius, width = model.log_uniform(0.008, 0.02), rng.uniform(0.2, 0.4)
    left = plants.stem(model, radius, 1.0, rng.uniform(0, 0.1))
    right = model.add_tube(left.path + np.array([width, 0, 0]), radius)
    for share in np.linspace(0.15, 0.85, rng.integers(2, 6)) if right else []:
        assert right is not None
        model.link(left.at(share), right.at(share), radius * rng.uniform(0.5, 1))


def wheel(model: TubeModel) -> None:
    """A rim, spokes, and an axle through the hub."""
    rng = model.rng
    radius = model.log_uniform(0.01, 0.03)
    axle = model.add_tube(np.outer(np.linspace(-0.25, 0.25, 21), UP), radius * 1.3)
    angles = np.linspace(0, 2 * np.pi, 97)
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.sin(2 * angles) * 0.1]) / 2
    rim = model.add_tube(circle, radius, across=UP)
    assert axle is not None and rim is not None
    rim.end, rim.caps = (rim, 0), (None, None)
    for share in np.linspace(0.05, 1.05, rng.integers(3, 6), endpoint=False):
        model.link(axle.at(0.5), rim.at(share), radius * rng.uniform(0.5, 0.9), bow=0.05)


def coral(model: TubeModel) -> None:
    """Every tip divides in two, with no main axis."""
    rng = model.rng
    radius = model.log_uniform(0.012, 0.035)
    tips = [model.add_tube(model.random_path(np.zeros(3), UP, 0.35, radius, 0.1), radius, 0.9)]
    for order in range(rng.integers(2, 5)):
        parents, tips = [tip for tip in tips if tip], []
        for parent in parents:
            side = model.direction_at_angle(parent.tangents[-1], 90) * rng.uniform(0.4, 0.9)
            for heading in unit(parent.tangents[-1] + np.array([side, -side])):
                length, thickness = 0.34 * 0.85**order * rng.uniform(0.8, 1.2), parent.radii[-1]
                path = model.random_path(parent.path[-1], heading, length, thickness, 0.15)
                tips.append(model.add_tube(path, thickness * 0.8, 0.9, start=parent.at(1)))


def roots(model: TubeModel) -> None:
    """A tapering taproot with thin, winding laterals that sink."""
    rng = model.rng
    radius = model.log_uniform(0.02, 0.05)
    tap = model.add_tube(model.random_path(UP, -UP, 1, radius / 2, 0.2), radius, 0.2)
    assert tap is not None
    for share in np.linspace(0.1, 0.75, rng.integers(4, 11)):
        length, thickness = rng.uniform(0.25, 0.55), model.log_uniform(0.004, 0.009)
        model.add_branch(tap.at(share), rng.uniform(55, 95), length, thickness, 0.7, 0.45, -UP)


def vine(model: TubeModel) -> None:
    """A helix with tendrils, around a pole that it does not touch."""
    rng = model.rng
    radius, coil, along = (
        model.log_uniform(0.006, 0.016),
        rng.uniform(0.16, 0.28),
        np.arange(160) / 159,
    )
    angles = 2 * np.pi * rng.uniform(1.5, 3.5) * along
    path = np.column_stack([coil * np.cos(angles), coil * np.sin(angles), along])
    helix = model.add_tube(path, radius, 0.7, across=UP)
    assert helix is not None
    if rng.random() < 0.5:
        model.add_tube(np.outer(np.linspace(0, 1.1, 50), UP), radius * 1.5)
    for share in np.linspace(0.15, 0.85, rng.integers(2, 7)):
        model.add_branch(helix.at(share), rng.uniform(45, 90), rng.uniform(0.15, 0.3), radius * 0.6)


def _swelling(model: TubeModel, count: int) -> np.ndarray:
    rates, phases = model.rng.uniform(2, 12, 2), model.rng.uniform(0, 6.3, 2)
    return np.exp(np.sin(np.outer(np.linspace(0, 1, count), rates) + phases) @ [0.15, 0.1])


def _rejoin(model: TubeModel, tries: SupportsIndex, bow: float) -> None:
    rng = model.rng
    for _ in range(tries if len(model.tubes) > 1 else 0):
        pair: list[Tube] = [model.tubes[n] for n in rng.permutation(len(model.tubes))[:2]]
        a, b = (tube.at(pick(rng, [0.4, 0.7, 1.0])) for tube in pair)
        model.link(a, b, min(a[0].radii[a[1]], b[0].radii[b[1]]) * rng.uniform(0.7, 1), bow)


Family = Callable[[TubeModel], None]
PLANTS: dict[str, Family] = {
    family.__name__: family
    for family in (
        plants.herb,
        plants.leafy_herb,
        plants.legume,
        plants.seedling,
        crops.grass,
        crops.dicot,
        plants.tree,
        plants.leafy_tree,
    )
}
TRAINED: dict[str, Family] = PLANTS | {
    f.__name__: f for f in (vessels, pipes, body, rods, ring, neuron, furniture, plants.lone_leaf)
}
HELD_OUT: dict[str, Family] = {f.__name__: f for f in (ladder, wheel, coral, roots, vine)}


def build_tube_model(rng: np.random.Generator, family: str, tidy: bool) -> TubeModel:
    """A random model of that family. `TubeModel` explains `tidy`."""
    model = TubeModel(rng, tidy)
    (TRAINED | HELD_OUT)[family](model)
    return model
