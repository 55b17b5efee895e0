"""A person as a scanner, a depth camera or a modeller would deliver them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from skelight.bodies.parts import NO_PART, parts_of
from skelight.bodies.rotations import frame_along, from_vectors
from skelight.geometry.depth import DepthImage
from skelight.geometry.mesh_sampling import places_on_surface
from skelight.synthetic import curve_scans, families, tube_families
from skelight.synthetic.choices import pick
from skelight.synthetic.people.animals import animal
from skelight.synthetic.people.body_bank import BodyBank
from skelight.synthetic.people.faults import UP, add_scan_faults, depth_camera_points
from skelight.synthetic.people.outfits import dress, simplify
from skelight.synthetic.people.person import NO_LIMB, Person, Posed
from skelight.synthetic.people.poses import random_pose

#: The whole bare mesh; a clothed scan from all sides; one clothed, noisy depth image.
CONDITIONS = ("clean", "dressed", "depth")
_CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1.0]])
_FRONT_AND_BACK, _ALL_AROUND = (
    frame_along(cameras, UP)[..., [2, 0, 1]]
    for cameras in (np.outer([1, -1], [0, 0, 1.0]), np.vstack([_CORNERS, -_CORNERS]))
)
_NON_HUMANS = 1500


@dataclass
class BodyScan:
    """Points (N, 3) in metres, in random order, with their `parts`. `Posed` explains the rest."""

    points: np.ndarray
    parts: np.ndarray
    joints: np.ndarray | None = None
    rotations: np.ndarray | None = None


def scoring_scan(
    rng: Generator, bank: BodyBank, row: int, local: np.ndarray | None, condition: str, count: int
) -> BodyScan:
    """A body of the bank in these local rotations, or in a random pose."""
    person = Person(bank, row)
    if condition != "clean":
        dress(rng, person)
    if local is None:
        local = random_pose(rng, *person.t_posed(), np.empty(0))
    posed = person.posed(local, rng.uniform(0, 0.6, 2))
    views = {"clean": 0, "dressed": 8, "depth": 1}[condition]
    scan = _scanned(rng, posed, views, count)
    return _rotated(scan, from_vectors(UP * rng.uniform(-np.pi, np.pi)))


def training_scan(
    rng: Generator, bank: BodyBank, captured: np.ndarray, count: int, plain: bool
) -> BodyScan:
    """Any person in any pose, with about `count` points. A `plain` one is like a `clean` one."""
    first, second = (int(row) for row in rng.integers(len(bank.heads), size=2))
    person = Person(bank, first, second, rng.uniform(-0.15, 0.4))
    plain = plain or rng.random() < 0.22
    views = 0 if plain else pick(rng, [0, 4, 2, 1], p=[0.38, 0.19, 0.03, 0.4])
    # Most of what a depth camera meets: a grown person in street clothes, who stands facing it.
    facing_camera = views == 1 and person.height > 1.3 and rng.random() < 0.6
    if not plain:
        cartoon = views != 1 and rng.random() < 0.3
        person.reproportion(rng, cartoon)
        if rng.random() < (0.7 if cartoon else 0.08):
            simplify(rng, person)
        if facing_camera or rng.random() < (0.4 if cartoon else 0.8):
            dress(rng, person, street_clothes=facing_camera and rng.random() < 0.7)
    local = random_pose(rng, *person.t_posed(), captured, facing_camera and rng.random() < 0.7)
    posed = person.posed(local, rng.uniform(-0.5, 1.4, 2).clip(0) * rng.random() ** 0.5)
    scan = _scanned(rng, posed, views, count, facing_camera)
    if not plain:
        scan.points, scan.parts = add_scan_faults(
            rng, scan.points, scan.parts, person.height, facing_camera
        )
    return scan


def non_human_scan(rng: Generator, bank: BodyBank) -> BodyScan:
    """A scan that shows no person: furniture, a plant, a tangle of pipes, an animal."""
    if rng.random() < 0.2:
        points = _scanned(rng, animal(rng, bank), 0, 3000).points
    else:
        points = _non_human_points(int(rng.integers(_NON_HUMANS))) @ from_vectors(
            rng.normal(0, 2, 3)
        )
    if rng.random() < 0.4:
        points = points * np.exp(rng.normal(0, 0.25, 3))
    return BodyScan(points, np.full(len(points), NO_PART))


@cache
def _non_human_points(number: int) -> np.ndarray:
    rng = np.random.default_rng([3, number])
    if number % 3:
        family = pick(rng, [*families.FAMILIES, *4 * ["assembly"], *3 * ["bulk"]])
        points = families.FAMILIES[family](rng).surface(rng, 3000).points
    else:
        family = pick(rng, [*tube_families.TRAINED, *3 * ["body"]])
        points = curve_scans.training_scan(rng, family, 4000).samples.points
    return rng.permutation(points)[:3000].astype(np.float32)


def _scanned(
    rng: Generator, posed: Posed, views: int, count: int, facing_camera: bool = False
) -> BodyScan:
    """With no views it has every surface, buried ones too."""
    faces_it = rng.random() < (0.95 if facing_camera else 0.55)
    heading = rng.normal(0, 0.4) if faces_it else rng.uniform(-np.pi, np.pi)
    tilt = rng.normal(0, 0.12 if facing_camera else pick(rng, [0.2, 0.2, 0.7]), 3)
    view = from_vectors(UP * heading) @ from_vectors(tilt)
    frames = view @ (_FRONT_AND_BACK if views <= 2 else _ALL_AROUND)[:views]
    images = [DepthImage.of(frame, posed.vertices, posed.faces) for frame in frames]
    if views == 1:
        crudeness = rng.uniform(0.5, 1.3) if facing_camera else rng.random()
        points, faces = depth_camera_points(rng, images[0], np.ptp(posed.rest[:, 1]), crudeness)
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


def _rotated(scan: BodyScan, rotation: np.ndarray) -> BodyScan:
    assert scan.joints is not None and scan.rotations is not None
    return BodyScan(
        scan.points @ rotation.T, scan.parts, scan.joints @ rotation.T, rotation @ scan.rotations
    )
