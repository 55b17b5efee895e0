"""A person as a scanner, a depth camera or a modeller would deliver them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter

from skelight.bodies.parts import NO_PART, parts_of
from skelight.bodies.rotations import frame_along, from_vectors
from skelight.geometry.depth import Image
from skelight.geometry.sampling import places_on_surface
from skelight.geometry.vectors import unit
from skelight.synthetic import curve_scans, families, figures
from skelight.synthetic.people.animals import animal
from skelight.synthetic.people.outfits import dress, simplify
from skelight.synthetic.people.person import NO_LIMB, Person, Posed
from skelight.synthetic.people.poses import random_pose
from skelight.synthetic.people.stock import Stock

#: The whole bare mesh; a clothed scan from all sides; one clothed, noisy depth image.
CONDITIONS = ("clean", "dressed", "depth")
_UP = np.array([0.0, 1.0, 0.0])
_CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1.0]])
_FRONT_AND_BACK, _ALL_AROUND = (
    frame_along(cameras, _UP)[..., [2, 0, 1]]
    for cameras in (np.outer([1, -1], [0, 0, 1.0]), np.vstack([_CORNERS, -_CORNERS]))
)
_OTHER_THINGS = 1500


@dataclass
class BodyScan:
    """Points (N, 3) in metres, in random order, with their `parts`. `Posed` explains the rest."""

    points: np.ndarray
    parts: np.ndarray
    joints: np.ndarray | None = None
    rotations: np.ndarray | None = None


def scoring_scan(
    rng: Generator, stock: Stock, row: int, local: np.ndarray | None, condition: str, count: int
) -> BodyScan:
    """A body of the stock in these local rotations, or in a random pose."""
    person = Person(stock, row)
    if condition != "clean":
        dress(rng, person)
    if local is None:
        local = random_pose(rng, *person.t_posed(), np.empty(0))
    posed = person.posed(local, rng.uniform(0, 0.6, 2))
    views = {"clean": 0, "dressed": 8, "depth": 1}[condition]
    scan = _scanned(rng, posed, views, count)
    return _turned(scan, from_vectors(_UP * rng.uniform(-np.pi, np.pi)))


def training_scan(
    rng: Generator, stock: Stock, captured: np.ndarray, count: int, plain: bool
) -> BodyScan:
    """Any person in any pose, with about `count` points. A `plain` one is like a `clean` one."""
    first, second = (int(row) for row in rng.integers(len(stock.heads), size=2))
    person = Person(stock, first, second, rng.uniform(-0.15, 0.4))
    plain = plain or rng.random() < 0.22
    views = 0 if plain else rng.choice([0, 4, 2, 1], p=[0.42, 0.22, 0.03, 0.33])
    if not plain:
        cartoon = views != 1 and rng.random() < 0.3
        person.reproportion(rng, cartoon)
        if rng.random() < (0.7 if cartoon else 0.08):
            simplify(rng, person)
        if rng.random() < (0.4 if cartoon else 0.8):
            dress(rng, person)
    local = random_pose(rng, *person.t_posed(), captured, views == 1 and rng.random() < 0.35)
    posed = person.posed(local, rng.uniform(-0.5, 1.4, 2).clip(0) * rng.random() ** 0.5)
    if plain:
        return _scanned(rng, posed, 0, count)
    return _damaged(rng, _scanned(rng, posed, views, count), person.height, views == 1)


def other_thing(rng: Generator, stock: Stock) -> BodyScan:
    """Something that is nobody: furniture, a plant, a tangle of pipes, an animal."""
    if rng.random() < 0.2:
        points = _scanned(rng, animal(rng, stock), 0, 3000).points
    else:
        points = _other_thing(int(rng.integers(_OTHER_THINGS))) @ from_vectors(rng.normal(0, 2, 3))
    if rng.random() < 0.4:
        points = points * np.exp(rng.normal(0, 0.25, 3))
    return BodyScan(points, np.full(len(points), NO_PART))


@cache
def _other_thing(number: int) -> np.ndarray:
    rng = np.random.default_rng([3, number])
    if number % 3:
        family = rng.choice([*families.FAMILIES, *4 * ["assembly"], *3 * ["bulk"]])
        points = families.FAMILIES[family](rng).surface(rng, 3000).points
    else:
        family = rng.choice([*figures.TRAINED, *3 * ["body"]])
        points = curve_scans.training_scan(rng, family, 4000).samples.points
    return rng.permutation(points)[:3000].astype(np.float32)


def _scanned(rng: Generator, posed: Posed, views: int, count: int) -> BodyScan:
    """With no views it has every surface, buried ones too."""
    heading = rng.normal(0, 0.4) if rng.random() < 0.55 else rng.uniform(-np.pi, np.pi)
    view = from_vectors(_UP * heading) @ from_vectors(rng.normal(0, rng.choice([0.2, 0.2, 0.7]), 3))
    frames = view @ (_FRONT_AND_BACK if views <= 2 else _ALL_AROUND)[:views]
    images = [Image.of(frame, posed.vertices, posed.faces) for frame in frames]
    if views == 1:
        points, faces = _as_depth_camera(rng, images[0], float(np.ptp(posed.rest[:, 1])))
        shares = np.full((len(faces), 3), 1 / 3)
        rows = rng.permutation(len(faces))[:count]
    else:
        drawn = int(count * {0: 1, 2: 1.6}.get(views, 1.25))
        faces, shares = places_on_surface(posed.vertices, posed.faces, drawn, rng)
        points = (shares[:, None] @ posed.vertices[posed.faces[faces]])[:, 0]
        seen = np.any([image.sees(points) for image in images], axis=0) if views else drawn * [True]
        rows = np.flatnonzero(seen)[:count]
    corners, shares = posed.faces[faces[rows]], shares[rows]
    limbs = posed.limbs[corners[np.arange(len(rows)), shares.argmax(axis=1)]]
    rest = (shares[:, None] @ posed.rest[corners])[:, 0]
    parts = np.where(limbs == NO_LIMB, NO_PART, parts_of(rest, limbs.clip(0), posed.rest_joints))
    return BodyScan(points[rows], parts, posed.joints, posed.rotations)


def _as_depth_camera(rng: Generator, image: Image, height: float) -> tuple[np.ndarray, np.ndarray]:
    """Points and their faces. A cheap camera fattens outlines, blurs, ripples and rounds."""
    crudeness = rng.choice([0.3, 1, 1]) * rng.random() ** 0.5
    depths, faces = image.heights, image.faces
    for axis in (0, 1) * round(2.2 * crudeness * height / (140 * image.pixel)):
        shift = rng.choice([-1, 1])
        for step in (shift, -shift)[: 1 + (rng.random() < 0.5)]:
            nearer = np.roll(depths, step, axis)
            grown = nearer > depths + 0.015 * height
            depths, faces = (
                np.where(grown, nearer, depths),
                np.where(grown, np.roll(faces, step, axis), faces),
            )
    filled = faces >= 0
    i, j = np.nonzero(filled)
    blurred = [
        uniform_filter(values, 5)[i, j] for values in (depths * filled, filled.astype(np.float32))
    ]
    z = depths[i, j] + crudeness * (blurred[0] / blurred[1] - depths[i, j]).clip(
        -0.03 * height, 0.03 * height
    )
    xy = image.corner + image.pixel * np.column_stack([i, j])
    ripples = np.sin(xy @ rng.normal(0, 80 / height, (2, 3)) + 1)
    xy += height * crudeness * 0.003 * ripples[:, :2]
    z += height * crudeness * (0.003 * ripples.sum(axis=1) + rng.normal(0, 0.002, len(z)))
    if rng.random() < 0.6:
        step = height * (0.002 + crudeness * rng.uniform(0.008, 0.018))
        z = step * np.round(z / step)
    return np.column_stack([xy, z]) @ image.view.T, faces[i, j]


def _damaged(rng: Generator, scan: BodyScan, height: float, from_depth: bool) -> BodyScan:
    points, kept = scan.points, np.ones(len(scan.points), bool)
    if rng.random() < 0.2:
        for hole in points[-rng.integers(1, 7) :]:
            kept &= np.linalg.norm(points - hole, axis=1) > height * rng.uniform(0.02, 0.08)
    if rng.random() < 0.05:
        kept[int(len(points) * rng.uniform(0.1, 0.4)) :] = False
    down = -unit(_UP + rng.normal(0, rng.choice([0.04, 0.04, 3.0]), 3))
    depths = points @ down
    if rng.random() < 0.25:  # the soles, which a floor hides or goes with
        kept &= depths < depths.max() - height * rng.uniform(0.002, 0.03)
    extras = [np.empty((0, 3))]
    if rng.random() < 0.12:
        radius = height * rng.uniform(0.1, 0.4)
        spots = rng.uniform(-1, 1, (int(len(points) * 5 * (radius / height) ** 2), 3)) * [1, 0, 1]
        spots = spots[np.linalg.norm(spots, axis=1) < rng.choice([1, 2])]
        under = points[depths > depths.max() - 0.1 * height].mean(axis=0)
        under += down * (depths.max() - under @ down)
        extras.append(under + radius * spots @ frame_along(down, rng.normal(size=3)).T)
    if rng.random() < (0.5 if from_depth else 0.04):  # the floor that clings to a cut-out's feet
        feet = points[depths > depths.max() - 0.03 * height]
        spots = rng.choice(feet, rng.integers(10, 30 + len(points) // 25))
        reach = height * rng.uniform([0.005, 0, 0.02], [0.025, 0.002, 0.06])
        spots += (rng.normal([0, 0, -rng.random()], 1, spots.shape) * reach) @ frame_along(
            -down, np.eye(3)[0]
        ).T
        extras.append(
            spots + np.outer(depths.max() - spots @ down - height * rng.uniform(0, 0.02), down)
        )
    if rng.random() < 0.1:
        near = points[: rng.integers(1, 25)]
        extras.append(near + rng.normal(0, 0.04 * height, near.shape))
    points = np.vstack([points[kept], *extras])
    parts = np.append(scan.parts[kept], np.full(len(points) - kept.sum(), NO_PART))
    if rng.random() < 0.3:
        points += rng.normal(0, 0.005 * height * rng.random(), points.shape)
    order = rng.permutation(len(points))
    return BodyScan(points[order], parts[order], scan.joints, scan.rotations)


def _turned(scan: BodyScan, turn: np.ndarray) -> BodyScan:
    assert scan.joints is not None and scan.rotations is not None
    return BodyScan(scan.points @ turn.T, scan.parts, scan.joints @ turn.T, turn @ scan.rotations)
