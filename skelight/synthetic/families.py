"""Random solids: tubes, plates, boxes, shells and their unions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from skelight.geometry.vectors import unit
from skelight.synthetic.choices import pick
from skelight.synthetic.primitives import Box, Lathe
from skelight.synthetic.solid import Part, Solid

_CUBE_ROTATIONS = Rotation.create_group("O").as_matrix().round()
_MIRROR = np.diag([-1.0, 1.0, 1.0])


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    """A log-uniform number, so that thin and thick are both common."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _random_warp(rng: Generator, part: Part, probability: float, most_angle: float = 1.3) -> Part:
    """Perhaps taper, shear and bend the part. Each half bends by at most `most_angle` radians."""
    half = part.primitive.half_sizes
    if rng.random() < probability:
        part = replace(part, taper=np.full(2, rng.uniform(-0.6, 0.6)) * [rng.integers(2), 1])
    if rng.random() < probability / 2:
        part = replace(part, sweep=rng.uniform(-0.7, 0.7))
    if rng.random() < probability:
        tightest = min(most_angle / half[2], 0.4 / (half[0] * part.flatten))
        part = replace(part, curvature=rng.uniform(0.1, 1) * tightest)
    return part


def _box(rng: Generator, half_sizes: list[float]) -> Part:
    rounding = min(half_sizes) * pick(rng, [0, 0, rng.random(), 0.999])
    return Part(Box(np.array(half_sizes), rounding))


def tube(rng: Generator, size: float, thinnest: float = 0.018, thickest: float = 0.3) -> Part:
    """Round, oval or square in section, with round or flat ends."""
    radius, section = size * _log_uniform(rng, thinnest, thickest), rng.random()
    if section < 0.3:
        return _random_warp(
            rng, _box(rng, [radius * pick(rng, [1, rng.uniform(0.4, 1)]), radius, size]), 0.3
        )
    if section < 0.6:
        lathe = Lathe.capsule(radius, radius * pick(rng, [1, rng.uniform(0.3, 1)]), size - radius)
    else:
        heights = np.linspace(-size, size, 64)
        waves = pick(rng, [0, 0, 0.45]) * rng.random() * np.sin(heights / size * rng.uniform(1, 9))
        lathe = Lathe.filled(radius * (1 + waves), heights)
    return _random_warp(rng, Part(lathe, pick(rng, [1, 1, 1, rng.uniform(0.4, 1)])), 0.3, 2.0)


def plate(rng: Generator, size: float, thinnest: float = 0.01, thickest: float = 0.22) -> Part:
    """A rectangle, a disc or a lens, often curved or tapered."""
    thickness, outline = size * _log_uniform(rng, thinnest, thickest), rng.random()
    width = max(size * rng.uniform(0.15, 1), 1.5 * thickness)
    if outline < 0.65:
        return _random_warp(rng, _box(rng, [thickness, width, size]), 0.35)
    if outline < 0.85:
        return Part(Lathe.filled(np.full(2, size), np.array([-thickness, thickness])))
    lens = Lathe.filled(np.full(2, width), np.array([-size, size]))
    return _random_warp(rng, Part(lens, thickness / width), 0.7)


def block(rng: Generator, size: float) -> Part:
    """A thick box, an ellipsoid, a cone or a vase."""
    outline = rng.random()
    if outline < 0.5:
        half_sizes = [size * _log_uniform(rng, 0.15, 1), size * min(rng.uniform(0.3, 1.3), 1), size]
        return _random_warp(rng, _box(rng, half_sizes), 0.15)
    radius, height = size * np.minimum(rng.uniform([0.25, 0.4], 1.3), 1)
    if outline < 0.75:
        angles = np.linspace(-np.pi / 2, np.pi / 2, 96)
        egg = Lathe(np.column_stack([radius * np.cos(angles), height * np.sin(angles)]))
        return _random_warp(rng, Part(egg, pick(rng, [1, rng.uniform(0.3, 1)])), 0.25)
    if outline < 0.87:
        return Part(Lathe.filled(radius * np.array([1, rng.random()]), np.array([-height, height])))
    along = np.linspace(-1, 1, 96)
    bulges = 1 + rng.uniform(0.2, 0.85) * np.sin(rng.uniform(1, 7) * along + rng.uniform(0, 7))
    return Part(Lathe.filled(radius * bulges / 2, size * along))


def shell(rng: Generator, size: float) -> Part:
    """An open pipe, funnel or bowl, or a ring."""
    outline, along = rng.random(), np.linspace(0, 1, 48)
    if outline < 0.15:
        return Part(Lathe.ring(size * 0.8, size * _log_uniform(rng, 0.015, 0.3)))
    if outline < 0.6:
        bottom, top = size * rng.uniform(0.3, 1), size * rng.uniform(0.15, 1)
        belly = pick(rng, [0, rng.uniform(-0.25, 0.4)]) * min(bottom, top) * np.sin(np.pi * along)
        heights = size * rng.uniform(0.25, 1) * (2 * along - 1)
        wall = np.column_stack([bottom + (top - bottom) * along + belly, heights])
    else:
        angles = along * rng.uniform(0.8, 2.3)
        wall = size * np.column_stack([np.sin(angles), -np.cos(angles) * rng.uniform(0.4, 1.2)])
        wall[:, 1] -= wall[[0, -1], 1].mean()
    return Part(Lathe.shell(wall, size * _log_uniform(rng, 0.004, 0.07)))


def leaf(rng: Generator, size: float) -> Part:
    """A thin, wrinkled sheet. Its folds look like tubes seen from one side, but are not."""
    thickness, width = _log_uniform(rng, 0.001, 0.008), size * rng.uniform(0.3, 1)
    primitive = Box(np.array([thickness, width, size]), thickness * 0.999)
    numbers = np.exp(rng.uniform(np.log(2), np.log(13), rng.integers(2, 6))) / size**0.5
    heights = rng.uniform(0.1, 0.7, len(numbers)) / numbers
    headings, phases = rng.uniform(0, 2 * np.pi, (2, len(numbers)))
    ripples = np.column_stack(
        [heights, numbers * np.cos(headings), numbers * np.sin(headings), phases]
    )
    taper = np.array([0, rng.uniform(-0.85, 0.2)])
    curvature = min(rng.uniform(0.01, 1.2) / size, 0.4 / heights.sum())
    return Part(primitive, taper=taper, ripples=ripples, curvature=curvature)


def foliage(rng: Generator) -> Solid:
    """One leaf, or several on a stem."""
    if rng.random() < 0.6:
        return Solid([leaf(rng, 1.0)])
    parts = [tube(rng, 0.8, 0.01, 0.05)]
    for _ in range(rng.integers(2, 7)):
        blade = leaf(rng, rng.uniform(0.25, 0.55)).moved(Rotation.random(None, rng).as_matrix())
        parts.append(
            blade.moved(np.eye(3), _attachment_point(rng, parts[0]) - _attachment_point(rng, blade))
        )
    return Solid(parts)


def branches(rng: Generator) -> Solid:
    """Tapering tubes that grow from one another, as in a plant or a limbed body."""
    parts = []
    buds = [(np.zeros(3), np.array([0.0, 0.0, 1.0]), _log_uniform(rng, 0.015, 0.25))]
    for _ in range(rng.integers(3, 16)):
        start, heading, radius = buds.pop(rng.integers(len(buds)))
        half_length = max(rng.uniform(0.12, 0.4), 1.2 * radius)
        end_radius = max(radius * rng.uniform(0.6, 1), 0.006)
        flatten = pick(rng, [1, 1, rng.uniform(0.55, 1)])
        curvature = rng.uniform(0.01, 1) * min(0.7 / half_length, 0.4 / radius)
        part = Part(Lathe.capsule(radius, end_radius, half_length), flatten, curvature=curvature)
        side = unit(np.cross(heading, rng.normal(size=3)))
        part = part.moved(np.column_stack([side, np.cross(heading, side), heading]))
        axis = part.transform(np.outer([-1, rng.uniform(-0.5, 1), 1], [0, 0, half_length]))
        parts.append(part.moved(np.eye(3), start - axis[0]))
        fork, end = axis[1:] + start - axis[0]
        buds.append((end, unit(heading + 0.4 * rng.normal(size=3)), end_radius))
        thinner = max(end_radius * rng.uniform(0.25, 1), 0.006)
        buds.append((fork, unit(heading + 1.5 * rng.normal(size=3)), thinner))
    return Solid(parts)


def assembly(rng: Generator) -> Solid:
    """Parts fixed to one another, mostly at right angles, often mirrored or set in rows."""
    makers = [tube, plate, block, shell]
    parts = [makers[rng.choice(4, p=[0.3, 0.4, 0.2, 0.1])](rng, rng.uniform(0.5, 0.9))]
    parts[0] = parts[0].moved(rng.choice(_CUBE_ROTATIONS))
    symmetric = rng.random() < 0.6
    for _ in range(rng.integers(1, 8)):
        part = makers[rng.choice(4, p=[0.5, 0.33, 0.1, 0.07])](rng, _log_uniform(rng, 0.2, 0.8))
        tilt = Rotation.from_rotvec(rng.normal(size=3) * pick(rng, [0, 0, 0.15, 1]))
        part = part.moved(tilt.as_matrix() @ rng.choice(_CUBE_ROTATIONS))
        host = parts[pick(rng, [0, int(rng.integers(len(parts)))])]
        part = part.moved(np.eye(3), _attachment_point(rng, host) - _attachment_point(rng, part))
        copies = [part]
        if rng.random() < 0.2 and np.median(part.primitive.half_sizes) < 0.06:
            step = part.rotation[:, rng.integers(2)] * rng.uniform(0.1, 0.35)
            copies += [part.moved(np.eye(3), n * step) for n in range(1, rng.integers(2, 6))]
        if symmetric and abs(part.position[0]) > 0.1:
            copies += [copy.moved(_MIRROR) for copy in copies]
        parts += copies
    return Solid(parts)


def bulk(rng: Generator) -> Solid:
    """Thick parts that overlap deeply, with a few limbs."""
    boxy = rng.random() < 0.5
    parts: list[Part] = []
    for _ in range(rng.integers(2, 6)):
        size = rng.uniform(0.3, 0.7) if parts else 0.8
        part = plate(rng, size, 0.12, 0.6) if boxy else block(rng, size)
        tilt = Rotation.from_rotvec(
            rng.normal(size=3) * rng.choice([0.0, 0.0, 0.1] if boxy else [0.0, 1.0])
        )
        part = part.moved(tilt.as_matrix() @ rng.choice(_CUBE_ROTATIONS))
        if parts:
            inset = rng.uniform(0, 1) * _attachment_point(rng, part)
            part = part.moved(
                np.eye(3), _attachment_point(rng, parts[0]) * rng.uniform(0.7, 1) - inset
            )
        parts.append(part)
    for _ in range(rng.integers(0, 4)):
        limb = tube(rng, rng.uniform(0.15, 0.5), 0.05, 0.35).moved(rng.choice(_CUBE_ROTATIONS))
        parts.append(
            limb.moved(np.eye(3), _attachment_point(rng, parts[0]) - _attachment_point(rng, limb))
        )
    return Solid(parts)


def _attachment_point(rng: Generator, part: Part) -> np.ndarray:
    """A point of a part's surface, near an end more often than not."""
    points, _ = part.primitive.sample(rng, pick(rng, [1, 12, 40]))
    point = points[np.abs(points[:, 2]).argmax()]
    return part.transform(point[None] * [rng.uniform(0.7, 1), rng.uniform(0.7, 1), 0.97])[0]


FAMILIES: dict[str, Callable[[Generator], Solid]] = {
    "tube": lambda rng: Solid([tube(rng, 1.0, 0.02, 0.12)]),
    "rod": lambda rng: Solid([tube(rng, 1.0, 0.12, 0.5)]),
    "plate": lambda rng: Solid([plate(rng, 1.0, 0.002, 0.08)]),
    "slab": lambda rng: Solid([plate(rng, 1.0, 0.08, 0.35)]),
    "block": lambda rng: Solid([block(rng, 1.0)]),
    "shell": lambda rng: Solid([shell(rng, 1.0)]),
    "branches": branches,
    "bulk": bulk,
    "assembly": assembly,
    "foliage": foliage,
}
