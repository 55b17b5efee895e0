"""Plants that stand at the origin, about 1 high, with leaves, pots and ground."""

from typing import SupportsIndex

import numpy as np

from skelight.core.labels import Label
from skelight.geometry.vectors import unit
from skelight.synthetic.choices import pick
from skelight.synthetic.tubes import UP, Joint, Tube, TubeModel


def stem(model: TubeModel, radius: float, taper: float, bend: float) -> Tube:
    """The model's first tube: 1 long, and roughly upright from the origin."""
    path = model.random_path(
        np.zeros(3), model.direction_at_angle(UP, model.rng.uniform(0, 12)), 1, radius, bend
    )
    tube = model.add_tube(path, radius, taper)
    assert tube is not None
    return tube


def herb(model: TubeModel, leafy: bool = False) -> None:
    """A stem that kinks at its nodes, with petioles and side shoots at narrow angles."""
    rng = model.rng
    radius = model.log_uniform(0.003, 0.03 if leafy else 0.016)
    main = stem(model, radius, rng.uniform(0.35, 0.9), rng.uniform(0.02, 0.25))
    shares = np.linspace(rng.uniform(0.1, 0.5), rng.uniform(0.75, 0.92), rng.integers(2, 8))
    if not model.tidy:
        for share in shares:
            node = main.at(share)[1]
            main.path[node:] += np.outer(np.arange(len(main.path) - node), rng.normal(size=3)) / 300
            main.radii[node] *= rng.uniform(1, 1.4)
    for share in np.repeat(shares, rng.choice([1, 1, 1, 2, 3], len(shares))):
        joint = main.at(share)
        thickness = main.radii[joint[1]] * model.log_uniform(0.35, 1.0)
        angle, pull = rng.uniform(22 if model.tidy else 12, 80), UP * rng.uniform(-0.6, 0.9)
        shoot = model.add_branch(joint, angle, rng.uniform(0.12, 0.5), thickness, 0.7, 0.12, pull)
        if shoot and rng.random() < 0.3:
            at = shoot.at(rng.uniform(0.3, 0.7))
            model.add_branch(at, rng.uniform(30, 70), shoot.length / 2, thickness * 0.7)
    if leafy:
        _foliate(model, model.log_uniform(0.1, 0.45), rng.integers(1, 4), pick(rng, [0, 0, 2]))


def leafy_herb(model: TubeModel) -> None:
    herb(model, leafy=True)


def legume(model: TubeModel) -> None:
    """A crowded plant whose long petioles each hold three broad, nearly level leaflets."""
    rng = model.rng
    main = stem(model, model.log_uniform(0.007, 0.03), rng.uniform(0.5, 1), rng.uniform(0.02, 0.15))
    size, slimness = main.radii[0] * rng.uniform(15, 36), rng.uniform(0.16, 0.4)
    nodes = int(np.clip(rng.uniform(0.6, 3) / size, 2, 14))
    for share in np.linspace(1, rng.uniform(0.15, 0.5), nodes):
        length, radius = size * rng.uniform(0.5, 1.8), main.radii[0] * rng.uniform(0.25, 0.65)
        petiole = model.add_branch(main.at(share), rng.uniform(15, 60), length, radius, 0.8, 0.06)
        joint = petiole.at(1) if petiole else main.at(share)
        for _ in range(3 if petiole else 2):
            add_leaf(model, joint, size * rng.uniform(0.6, 1.1), slimness, rng.uniform(50, 110))


def lone_leaf(model: TubeModel) -> None:
    stalk = stem(model, 0.02, 1.0, 0.1)
    add_leaf(model, stalk.at(1), model.log_uniform(3, 20), model.rng.uniform(0.1, 0.4), 10)


def seedling(model: TubeModel) -> None:
    """A short stem under a few large leaves, broad or like a grass's."""
    rng = model.rng
    main = stem(
        model, model.log_uniform(0.015, 0.07), rng.uniform(0.6, 1.1), rng.uniform(0.03, 0.25)
    )
    grassy = rng.random() < 0.5
    for share in [1.0, *rng.uniform(0.35, 1.0, rng.integers(1, 5))]:
        joint, length = main.at(share), rng.uniform(0.6, 2.0) if grassy else rng.uniform(0.35, 1.1)
        if not grassy and (
            stalk := model.add_branch(
                joint, rng.uniform(20, 70), rng.uniform(0.15, 0.5), main.radii[-1] * 0.65
            )
        ):
            joint = stalk.at(1)
        slimness = rng.uniform(0.035, 0.18) if grassy else rng.uniform(0.12, 0.42)
        add_leaf(model, joint, length, slimness, rng.uniform(5, 45 if grassy else 80), grassy)


def tree(model: TubeModel, leafy: bool = False) -> None:
    """Up to three orders of branches, in whorls or scattered, down to a fiftieth of the trunk."""
    rng = model.rng
    stout = not model.tidy and rng.random() < 0.2
    radius = model.log_uniform(0.012, 0.05) * (3 if stout else 1)
    trunk = stem(model, radius, rng.uniform(0.15, 0.6) + 0.4 * stout, rng.uniform(0, 0.15))
    if not model.tidy:
        trunk.radii *= 1 + rng.uniform(0, 0.6) * np.exp(-np.linspace(0, 20, len(trunk.radii)))
    whorled, slender = rng.random() < 0.35, model.log_uniform(0.3 if model.tidy else 0.08, 0.7)
    slender /= 3 if stout else 1
    angle, pull = rng.uniform(35, 100 if whorled else 70), UP * rng.uniform(-0.7, 0.8)
    shares = rng.uniform(0.2, 0.92, rng.integers(2, 5) if whorled else rng.integers(3, 9))
    joints = [(trunk.at(s), rng.uniform(0.25, 0.55)) for s in np.repeat(shares, 1 + 2 * whorled)]
    least = trunk.radii[0] / (12 if model.tidy else 50)
    for order in range(rng.integers(1, 4)):
        later = []
        for joint, length in joints[:22]:
            ratio = slender if order == 0 else 0.6
            radius = max(joint[0].radii[joint[1]] * ratio * rng.uniform(0.7, 1.3), least)
            degrees = angle + rng.normal(0, 8) if order == 0 else rng.uniform(28, 70)
            if branch := model.add_branch(joint, degrees, length, radius, 0.55, 0.2, pull):
                positions = rng.uniform(0.25, 0.8, rng.integers(0, 4))
                later += [(branch.at(p), length * rng.uniform(0.35, 0.65)) for p in positions]
        joints = later
    if leafy:
        _foliate(model, model.log_uniform(0.03, 0.12), 1, rng.integers(2, 7))


def leafy_tree(model: TubeModel) -> None:
    tree(model, leafy=True)


def add_ground(model: TubeModel) -> None:
    """A disc, which `curve_scans` makes uneven."""
    radii = model.log_uniform(0.25, 2.0) * np.linspace(0.01, 1, 4)
    depth = min((s.path[:, 2].min() for s in model.tubes if s.label == Label.GROUND), default=0)
    _add_support(model, radii, np.full(4, depth))


def add_pot(model: TubeModel) -> None:
    """A round or square pot whose soil is at the stem's base."""
    rng = model.rng
    top = max(model.log_uniform(0.08, 0.4), 4 * model.tubes[0].radii[0])
    depth, rim = top * rng.uniform(0.6, 2.6), top * pick(rng, [0.0, rng.uniform(0, 0.35)])
    foot, lip = top * rng.uniform(0.6, 1.0), top * rng.uniform(1.0, 1.12)
    profile = [(0.01 * top, 0), (top, 0), (top, rim), (lip, rim), (top, -0.1 * top), (foot, -depth)]
    if rng.random() < 0.4:
        profile.append((0.01 * top, -depth))
    if rng.random() < 0.1:  # soil too dark to return anything
        profile = profile[1:]
    radii, heights = np.array(profile).T
    _add_support(model, radii, heights)


def _add_support(model: TubeModel, radii: np.ndarray, heights: np.ndarray) -> None:
    across, squareness = np.array([1.0, 0, 0]), pick(model.rng, [2.0, 2.0, 12.0])
    model.tubes.append(
        Tube(np.outer(heights, UP), radii, Label.GROUND, 1.0, squareness, across=across)
    )


def _foliate(model: TubeModel, length: float, at_tip: SupportsIndex, along: SupportsIndex) -> None:
    rng, slimness = model.rng, model.rng.uniform(0.12, 0.42)
    for tube in list(model.tubes)[-24:]:
        positions = [1.0] * at_tip + list(rng.uniform(0.4, 1, along))
        for place in positions:
            size = length * rng.uniform(0.6, 1.2)
            add_leaf(model, tube.at(place), size, slimness, rng.uniform(10, 100))


def add_leaf(
    model: TubeModel,
    joint: Joint,
    length: float,
    slimness: float,
    degrees: float,
    sheathing: bool = False,
) -> None:
    """A blade that leaves `joint` at that angle. `slimness` is its half-width over its length."""
    rng, (parent, node) = model.rng, joint
    direction = model.direction_at_angle(parent.tangents[node], degrees)
    droop = (direction * [1, 1, 0] - UP * rng.uniform(0, 1.8)) * rng.uniform(0.1, 1)
    path = model.random_path(parent.path[node], direction, length, length / 18, 0.1, droop)
    along = np.linspace(0.015, 0.985, len(path))
    outline = np.sin(np.pi * along ** rng.uniform(0.6, 1.2)) ** rng.uniform(0.45, 1.0)
    across = unit(np.cross(path[-1] - path[0], UP + rng.normal(0, 0.35, 3)))
    curl = rng.normal(0, 0.55)
    curls = (rng.uniform(1.0, 2.6), rng.uniform(0.1, 1.0)) if sheathing else (curl, curl)
    fold, roughness = rng.normal(0, 0.15 if sheathing else 0.3), rng.random() ** 2 / 5
    if sheathing:  # it wraps the stem that it leaves
        across = unit(np.cross(parent.tangents[node], direction))
        outline = np.maximum(
            outline, np.minimum(2 * parent.radii[node] / (length * slimness), 1) * (1 - along)
        )
    radii = length * slimness * outline
    blade = Tube(path, radii, Label.LEAF, across=across, curl=curls, fold=fold, roughness=roughness)
    model.tubes.append(blade)
