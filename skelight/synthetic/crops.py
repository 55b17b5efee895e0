"""Crop plants: grasses such as maize, sorghum and wheat, and broad-leaved seedlings."""

import numpy as np

from skelight.core.labels import Label
from skelight.geometry.vectors import unit
from skelight.synthetic.choices import pick
from skelight.synthetic.tubes import UP, Joint, Tube, TubeModel

_GOLDEN_ANGLE = np.radians(137.5)
_ALONG = np.linspace(0, 1, 25)  # the positions along a blade, as shares of its length


def grass(model: TubeModel) -> None:
    """A stalk with sheathing blades in two ranks, of which the top ones rise from a whorl.

    The stalk ends at the highest collar, where people who label such scans end it.
    """
    rng = model.rng
    count = int(model.log_uniform(2, 8 if model.tidy else 16))
    is_tall = count > 9 and rng.random() < 0.6
    height = rng.uniform(0.8, 1.2) if is_tall else rng.uniform(0.22, 0.55)
    length = height * rng.uniform(0.22, 0.6) if is_tall else rng.uniform(0.45, 0.95)
    radius = length * model.log_uniform(0.018 if count > 5 else 0.006, 0.05)
    half_width = min(radius * rng.uniform(1.6, 5), 0.12 * length)
    model.style |= {"flatness": 1 + 1.8 * rng.random() ** 2, "caps": (pick(rng, [None, 0.0]), None)}
    lean = model.direction_at_angle(UP, rng.uniform(0, 8 if count > 5 else 20))
    path = model.random_path(np.zeros(3), lean, height, radius, rng.uniform(0, 0.4 / count))
    main = model.add_tube(path, radius, rng.uniform(0.5, 1) if is_tall else rng.uniform(0.85, 1.4))
    assert main is not None
    stalks: list[Tube | None] = [main]
    if not model.tidy and count < 6 and radius < 0.012 and rng.random() < 0.25:
        for _ in range(rng.integers(1, 4)):  # tillers
            angle, tall = rng.uniform(15, 45), height * rng.uniform(0.5, 1)
            stalks.append(model.add_branch(main.at(0.05), angle, tall, radius, 0.9, 0.1, UP))
    for stalk in filter(None, stalks):
        _add_blades(
            model,
            stalk,
            count,
            length,
            half_width,
            1 if is_tall else min((count + 1) // 2, count - 1, 5),
        )
    for _ in range(rng.integers(1, 7) if is_tall and rng.random() < 0.4 else 0):  # a tassel
        model.add_branch(main.at(1), rng.uniform(0, 50), length / 2, radius / 3, 0.7, 0.1)


def _add_blades(
    model: TubeModel, stalk: Tube, count: int, length: float, half_width: float, most_in_whorl: int
) -> None:
    """Blades from the oldest up. Those of the whorl start in the top collar, as a funnel."""
    rng = model.rng
    in_whorl = 0 if model.tidy else int((most_in_whorl + 1) * rng.random() ** 0.45)
    collars = np.linspace(1, rng.uniform(0.2, 0.95) / count**0.5, count - in_whorl)[::-1]
    for share in collars[:-1] if not model.tidy else ():  # the stalk narrows above each sheath
        stalk.radii[stalk.at(share)[1] + 1 :] *= 1 - rng.uniform(0, 0.6) / count
    azimuth, scatter = rng.uniform(0, 2 * np.pi), rng.uniform(0.1, 0.8)
    spread, droop, peeling = rng.uniform(12, 55), rng.uniform(10, 170), rng.uniform(0.01, 0.12)
    for rank in range(count):
        azimuth += np.pi + rng.normal(0, scatter)
        age, depth = 1 - rank / (count - 1), max(rank + 1 - len(collars), 0)  # depth in the whorl
        size = min(rng.uniform(0.18, 0.55) + 2.5 * rank / max(count, 4), 1) * rng.uniform(0.8, 1.1)
        is_youngest = depth > 0 and rank == count - 1
        size *= rng.uniform(0.25, 1) if is_youngest else 1
        joint = stalk.at(collars[min(rank, len(collars) - 1)])
        radius = stalk.radii[joint[1]] * (rng.uniform(0.75, 1.1) if depth else 0.9)
        width = half_width * size**0.5 * rng.uniform(0.8, 1.15)
        if rank == 0 and count < 6:  # a seedling's first leaf is oval
            width = max(width, length * size * rng.uniform(0.05, 0.18))
        # The share of the blade that is still rolled around the axis, and the funnel's slope.
        rolled = min((rng.uniform(0.05, 0.25) * depth**0.6 + 0.1 * rng.random() ** 3) / size, 0.7)
        rolled, flare = rolled * (not model.tidy), rng.uniform(1, 8) / max(depth, 1) ** 0.5
        free = (_ALONG - rolled).clip(0)
        angle = spread * rng.uniform(0.6, 1.3) * (0.7 + age / 2) * rng.random() ** (depth / 2)
        bend = droop * size * rng.uniform(0.3, 1.3) / (1 + depth * rng.random())
        angles = (
            flare + angle * (1 - np.exp(-free / peeling)) + bend * free ** rng.uniform(0.9, 2.2)
        )
        if not model.tidy and rng.random() < 0.05:  # a blade that has kinked
            angles[rng.integers(10, 18) :] = rng.uniform(120, 178)
        blade = _blade(model, joint, azimuth, np.minimum(angles, 178), length * size, radius)
        funnel = radius + np.radians(flare) * length * size * _ALONG
        outline = np.sin(np.pi * (0.99 * _ALONG) ** rng.uniform(0.6, 1.5)) ** rng.uniform(0.5, 1.1)
        wrap = rng.uniform(2.3, 3.2) if depth else min(rng.uniform(1, 2.2), 1.3 * width / radius)
        blade.radii = np.maximum(width * outline, wrap * radius * (1 - _ALONG**0.7 * (1 - rolled)))
        blade.radii *= np.minimum(5 * (1.01 - _ALONG), 1)
        flat = rng.uniform(-0.4, 0.8 if model.tidy else 1.0 + is_youngest)
        furled = np.exp(-free / rng.uniform(0.03, 0.12 + 0.15 * bool(depth)))
        blade.curl = flat + furled * (np.minimum(blade.radii / funnel, np.pi) - flat)
        blade.fold = rng.uniform(-0.1, 0.5) * (depth == 0)
        blade.twist = rng.normal(0, 0.3 if model.tidy else 1)
        blade.roughness = 0.0 if model.tidy else 0.3 * rng.random() ** 2 / (1 + depth)


def growing_maize(model: TubeModel, day: float) -> None:
    """A maize seedling on that day, in metres. It has three leaves, and one more every third day.

    Models whose generators have the same seed give the same plant.
    """
    count, radius = 3 + int(day // 3), 0.004 + 0.0003 * day
    collars = 0.035 * (1 + 0.02 * day) * (1 + np.arange(count))
    path = np.outer(np.linspace(0, collars[-1], 6 * count + 1), UP)
    stalk = model.add_tube(path, radius, 0.85, flatness=1.1, roughness=0.0, caps=(None, None))
    assert stalk is not None
    for rank in range(count):
        age = day - 3 * (rank - 2)
        length = (0.1 + 0.05 * rank) * (1 - 0.6 * np.exp(-age / 4))
        azimuth = np.pi * rank + model.rng.normal(0, 0.35)
        angles = min(12 + 4 * age, 45) + min(25 + 8 * age, 90) * _ALONG**1.5
        blade = _blade(model, (stalk, 6 * (rank + 1)), azimuth, angles, length, 0.9 * radius)
        outline = 0.07 * length * np.sin(np.pi * (0.99 * _ALONG) ** 0.85) ** 0.8
        blade.radii = np.maximum(outline, 1.2 * radius * (1 - _ALONG) ** 2)
        blade.curl = 0.4 + np.exp(-10 * _ALONG)


def dicot(model: TubeModel) -> None:
    """A tomato-like seedling: two cotyledons, and ever smaller simple or pinnate leaves above."""
    rng = model.rng
    radius = model.log_uniform(0.009, 0.03)
    height = min(radius * rng.uniform(12, 70), 1)
    lean = model.direction_at_angle(UP, rng.uniform(0, 20))
    path = model.random_path(np.zeros(3), lean, height, radius / 2, rng.uniform(0.02, 0.2))
    main = model.add_tube(path, radius, rng.uniform(0.7, 1.15), flatness=rng.uniform(1, 1.3))
    assert main is not None
    count = rng.integers(0, 3 if model.tidy else 6)
    first = 1 - rng.uniform(0.3 * model.tidy, 1) * 0.12 * count * (1 + model.tidy)
    azimuth, size = rng.uniform(0, 2 * np.pi), radius * rng.uniform(13, 32)
    is_rosette = rng.random() < 0.35  # round leaves that outgrow the cotyledons, as in tobacco
    cotyledon = size * (rng.uniform(0.3, 0.6) if is_rosette else rng.uniform(0.7, 1.3))
    slimness = rng.uniform(0.25, 0.5) if is_rosette else rng.uniform(0.08, 0.22)
    stalk = cotyledon * rng.uniform(0.03, 0.5)
    for side in (0, np.pi):
        joint, heading = main.at(first), azimuth + side + rng.normal(0, 0.15)
        _add_stalked_leaf(model, joint, heading, rng.uniform(25, 70), stalk, cotyledon, slimness, 0)
    pairs = 0 if is_rosette or model.tidy else pick(rng, [0, 1, 1, 2])
    slimness, shrinking = rng.uniform(0.2, 0.35) + 0.15 * is_rosette, rng.uniform(0.5, 0.9)
    size *= rng.uniform(0.5 if is_rosette or model.tidy else 0.15, 1.1)
    for rank, share in enumerate(np.linspace(first, 1, count + 1)[1:]):
        heading, length = azimuth + np.pi / 2 + rank * _GOLDEN_ANGLE, size * shrinking**rank
        angle, stalk = rng.uniform(15, 60), length * rng.uniform(0.1, 1.2) * (1 + pairs / 2)
        length = max(length, 3 * radius)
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
    bend = rng.uniform(-10, 25)
    path = _arc(joint, azimuth, degrees + bend * _ALONG[::3], stalk + radius)
    thickness = min(radius * rng.uniform(0.4, 0.8), 0.5 * slimness * length)
    petiole = Tube(path, thickness * np.linspace(1, 0.8, len(path)), start=joint)
    model.tubes.append(petiole)
    leaflets = [(1.0, 0.0, length)] + [
        (0.85 - 0.3 * pair, side * rng.uniform(0.9, 1.6), length * rng.uniform(0.35, 0.75))
        for pair in range(pairs)
        for side in (-1, 1)
    ]
    for share, sideways, size in leaflets:
        angles = degrees + bend + 40 * rng.random() ** 2 + rng.uniform(-10, 90) * _ALONG
        base = petiole.at(share)
        blade = _blade(model, base, azimuth + sideways, angles, size, 0.0, axis=UP)
        outline = np.sin(np.pi * (0.99 * _ALONG) ** rng.uniform(0.7, 1.6)) ** rng.uniform(0.45, 1)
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
