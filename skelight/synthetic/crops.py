"""Crop plants: grasses such as maize, sorghum and wheat, and broad-leaved seedlings."""

import numpy as np

from skelight.core.labels import Label
from skelight.geometry.vectors import unit
from skelight.synthetic.choices import pick
from skelight.synthetic.tubes import UP, Joint, Tube, TubeModel

_GOLDEN_ANGLE = np.radians(137.5)
_ALONG = np.linspace(0, 1, 25)  # the places along a blade, as shares of its length


def grass(model: TubeModel) -> None:
    """A stalk with sheathing blades in two ranks, of which the top ones rise from a whorl.

    The stalk ends at the highest collar, where people who label such scans end it.
    """
    rng = model.rng
    count = int(model.log_uniform(2, 8 if model.tidy else 16))
    is_tall = count > 8 and rng.random() < 0.6
    height = rng.uniform(0.8, 1.2) if is_tall else rng.uniform(0.2, 0.6)
    length = height * rng.uniform(0.28, 0.6) if is_tall else rng.uniform(0.5, 0.9)
    radius = length * model.log_uniform(0.007, 0.045)
    half_width = min(radius * rng.uniform(1.2, 3.5), 0.11 * length)
    model.style |= {"flatness": rng.uniform(1, 1.7), "caps": (pick(rng, [None, 0.0]), None)}
    lean = model.direction_at_angle(UP, rng.uniform(0, 15))
    path = model.random_path(np.zeros(3), lean, height, radius, rng.uniform(0, 0.12))
    stalks = [
        model.add_tube(path, radius, rng.uniform(0.5, 0.9) if is_tall else rng.uniform(0.8, 1.3))
    ]
    assert stalks[0] is not None
    if not model.tidy and count < 6 and radius < 0.012 and rng.random() < 0.4:
        for _ in range(rng.integers(1, 4)):  # tillers
            angle, tall = rng.uniform(15, 45), height * rng.uniform(0.5, 1)
            stalks.append(model.add_branch(stalks[0].at(0.05), angle, tall, radius, 0.9, 0.1, UP))
    for stalk in filter(None, stalks):
        _add_blades(model, stalk, count, length, half_width)
    for _ in range(rng.integers(1, 7) if is_tall and rng.random() < 0.4 else 0):  # a tassel
        model.add_branch(stalks[0].at(1), rng.uniform(0, 50), length / 2, radius / 3, 0.7, 0.1)


def _add_blades(
    model: TubeModel, stalk: Tube, count: int, length: float, half_width: float
) -> None:
    rng = model.rng
    in_whorl = 1 if model.tidy else int(np.clip(rng.integers(1, 5), 1, count - 1))
    shares = np.linspace(rng.uniform(0.1, 0.6) / count**0.3, 1, count - in_whorl + 1)
    azimuth, scatter = rng.uniform(0, 2 * np.pi), rng.uniform(0.1, 0.7)
    spread, droop = rng.uniform(15, 55), rng.uniform(10, 140)
    for rank in range(count):
        azimuth += np.pi + rng.normal(0, scatter)
        age, depth = 1 - rank / (count - 1), rank - (count - in_whorl)  # depth in the whorl
        size = min(rng.uniform(0.2, 0.5) + 2 * rank / max(count - 1, 2), 1) * rng.uniform(0.8, 1.1)
        size *= rng.uniform(0.25, 1) if depth > 0 and rank == count - 1 else 1
        joint = stalk.at(shares[min(rank, len(shares) - 1)])
        radius, width = stalk.radii[joint[1]], half_width * size**0.5 * rng.uniform(0.8, 1.15)
        angle = (
            rng.uniform(0, 14) if depth >= 0 else spread * rng.uniform(0.6, 1.3) * (0.7 + age / 2)
        )
        bend = droop * rng.uniform(0.3, 1.3) / (1 + max(depth, 0))
        angles = np.minimum(angle + bend * _ALONG ** rng.uniform(0.8, 2.2), 178)
        if not model.tidy and rng.random() < 0.08:  # a blade that has kinked
            angles[rng.integers(8, 18) :] = rng.uniform(120, 178)
        wrap = rng.uniform(1.8, 3) if depth >= 0 else rng.uniform(0.9, 2)
        outline = np.sin(np.pi * (0.99 * _ALONG) ** rng.uniform(0.6, 1.3)) ** rng.uniform(0.5, 1.1)
        collar = min(wrap * radius, 1.1 * width) * (1 - _ALONG) ** 2
        offset = radius * (0.9 if depth <= 0 else rng.uniform(0.3, 0.8))
        blade = _blade(model, joint, azimuth, angles, length * size, offset)
        blade.radii = np.maximum(width * outline, collar)
        blade.curl = (wrap, rng.uniform(-0.5, 0.8 if model.tidy else 1.6))
        blade.fold, blade.twist = rng.uniform(-0.1, 0.5), rng.normal(0, 0.3 if model.tidy else 1)
        blade.roughness = 0.0 if model.tidy else 0.35 * rng.random() ** 2


def dicot(model: TubeModel) -> None:
    """A tomato-like seedling: two cotyledons, and ever smaller simple or pinnate leaves above."""
    rng = model.rng
    height, radius = rng.uniform(0.3, 1), model.log_uniform(0.012, 0.045)
    lean = model.direction_at_angle(UP, rng.uniform(0, 20))
    path = model.random_path(np.zeros(3), lean, height, radius, rng.uniform(0.02, 0.2))
    main = model.add_tube(path, radius, rng.uniform(0.6, 1.1))
    assert main is not None
    count = rng.integers(0, 3 if model.tidy else 6)
    first = rng.uniform(0.5, 0.95) if count else 1.0
    azimuth, size = rng.uniform(0, 2 * np.pi), radius * rng.uniform(8, 20)
    cotyledon, slimness = size * rng.uniform(0.5, 1.2), rng.uniform(0.1, 0.4)
    stalk = cotyledon * rng.uniform(0.05, 0.6)
    for side in (0, np.pi):
        joint, heading = main.at(first), azimuth + side + rng.normal(0, 0.15)
        _add_stalked_leaf(model, joint, heading, rng.uniform(35, 80), stalk, cotyledon, slimness, 0)
    pairs, slimness = pick(rng, [0, 0, 1, 2]) * (not model.tidy), rng.uniform(0.2, 0.45)
    size, shrinking = size * rng.uniform(0.3, 1.2), rng.uniform(0.5, 0.9)
    for rank, share in enumerate(np.linspace(first, 1, count + 1)[1:]):
        heading, length = azimuth + np.pi / 2 + rank * _GOLDEN_ANGLE, size * shrinking**rank
        angle, stalk = rng.uniform(20, 65), length * rng.uniform(0.2, 1.2) * (1 + pairs / 2)
        _add_stalked_leaf(model, main.at(share), heading, angle, stalk, length, slimness, pairs)


def _add_stalked_leaf(
    model: TubeModel,
    joint: Joint,
    azimuth: float,
    degrees: float,
    stalk: float,
    length: float,
    slimness: float,
    pairs: int,
) -> None:
    """A petiole of length `stalk`, a blade at its end, and `pairs` of leaflets along it."""
    rng, radius = model.rng, joint[0].radii[joint[1]]
    path = _arc(joint, azimuth, degrees + rng.uniform(-10, 25) * _ALONG[::3], stalk + radius)
    thickness = min(radius * rng.uniform(0.4, 0.8), 0.5 * slimness * length)
    petiole = Tube(path, thickness * np.linspace(1, 0.8, len(path)), start=joint)
    model.tubes.append(petiole)
    leaflets = [(1.0, 0.0, length)] + [
        (0.85 - 0.3 * pair, side * rng.uniform(0.9, 1.6), length * rng.uniform(0.35, 0.75))
        for pair in range(pairs)
        for side in (-1, 1)
    ]
    for share, sideways, size in leaflets:
        angles = degrees + rng.uniform(0, 35) + rng.uniform(-10, 70) * _ALONG
        base = petiole.at(share)
        blade = _blade(model, base, azimuth + sideways, angles, size, 0.0, axis=UP)
        outline = np.sin(np.pi * (0.99 * _ALONG) ** rng.uniform(0.7, 1.4)) ** rng.uniform(0.45, 1)
        blade.radii = np.maximum(size * slimness * outline, thickness * (1 - _ALONG))
        blade.curl, blade.fold = (rng.normal(0.2, 0.6), rng.normal(0, 0.5)), rng.normal(0.1, 0.25)
        blade.twist = rng.normal(0, 0.3)
        blade.roughness = 0.0 if model.tidy else 0.3 * rng.random() ** 2


def _blade(
    model: TubeModel,
    joint: Joint,
    azimuth: float,
    degrees: np.ndarray,
    length: float,
    offset: float,
    axis: np.ndarray | None = None,
) -> Tube:
    """Add a leaf whose midrib starts `offset` beside the joint. The caller gives it its outline."""
    outward = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    path = _arc(joint, azimuth, degrees, length, axis) + offset * outward
    across = np.cross(UP, outward)
    path += np.outer(_ALONG**2, across) * length * model.rng.normal(0, 0.08)
    model.tubes.append(Tube(path, np.zeros(len(path)), Label.LEAF, across=across))
    return model.tubes[-1]


def _arc(
    joint: Joint, azimuth: float, degrees: np.ndarray, length: float, axis: np.ndarray | None = None
) -> np.ndarray:
    """(n, 3) a path from the joint, whose steps make `degrees` (n,) with `axis` or the parent."""
    parent, node = joint
    axis = parent.tangents[node] if axis is None else axis
    angles = np.radians(degrees[1:])[:, None]
    outward = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    steps = unit(np.cos(angles) * axis + np.sin(angles) * outward) * length / len(angles)
    return parent.path[node] + np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])
