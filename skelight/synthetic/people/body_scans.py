"""A person as a scanner, a depth camera or a modeller would deliver them."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from skelight.bodies import joints as tree
from skelight.bodies.parts import NO_PART, parts_of
from skelight.bodies.rotations import frame_along, from_vectors
from skelight.geometry.depth import DepthImage
from skelight.geometry.mesh_sampling import positions_on_surface
from skelight.geometry.vectors import unit
from skelight.synthetic import curve_scans, families, tube_families
from skelight.synthetic.choices import pick
from skelight.synthetic.people.animals import animal
from skelight.synthetic.people.body_bank import BodyBank
from skelight.synthetic.people.faults import UP, add_scan_faults, depth_camera_points, partly_seen
from skelight.synthetic.people.furniture import beside_furniture, on_a_seat
from skelight.synthetic.people.outfits import add_bag, dress, simplify
from skelight.synthetic.people.person import NO_LIMB, Person, Posed
from skelight.synthetic.people.poses import attention_pose, crawling_pose, random_pose, seated_pose

#: The whole bare mesh; a clothed scan from all sides; one clothed, noisy depth image. Then
#: clothed scans that lack a part of the body, that sit on a chair, or that touch furniture.
CONDITIONS = ("clean", "dressed", "depth", "cut", "seated", "cluttered")
_CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1.0]])
_FRONT_AND_BACK, _ALL_AROUND = (
    frame_along(cameras, UP)[..., [2, 0, 1]]
    for cameras in (np.outer([1, -1], [0, 0, 1.0]), np.vstack([_CORNERS, -_CORNERS]))
)
_OBJECTS = 600
_FEWEST_POINTS = 100
#: How often a training scan is of each kind.
_SETTINGS = {
    "alone": 0.65,
    "cut": 0.1,
    "seated": 0.08,
    "cluttered": 0.1,
    "by_an_object": 0.03,
    "company": 0.04,
}


@dataclass
class BodyScan:
    """Points (N, 3) in metres, in random order, with their `parts`. `Posed` explains the rest."""

    points: np.ndarray
    parts: np.ndarray
    joints: np.ndarray | None = None
    rotations: np.ndarray | None = None

    def __getitem__(self, rows: np.ndarray) -> BodyScan:
        return replace(self, points=self.points[rows], parts=self.parts[rows])


def scoring_scan(
    rng: Generator, bank: BodyBank, row: int, local: np.ndarray | None, condition: str, count: int
) -> BodyScan:
    """Scan the bank's body `row` in these local rotations (22, 3, 3), or in a random pose."""
    person = Person(bank, row)
    if condition != "clean":
        dress(rng, person)
    if condition == "seated":
        local = seated_pose(rng)
    elif local is None:
        local = random_pose(rng, *person.t_posed(), np.empty(0))
    posed = person.posed(local, rng.uniform(0, 0.6, 2))
    if furnish := {"seated": on_a_seat, "cluttered": beside_furniture}.get(condition):
        posed = furnish(rng, posed, person.height)
    scan = scan_of(rng, posed, {"clean": 0, "depth": 1}.get(condition, 8), count)
    if condition == "cut":
        scan = scan[partly_seen(rng, scan.points, scan.parts)]
    return _rotated(scan, from_vectors(UP * rng.uniform(-np.pi, np.pi)))


def training_scan(
    rng: Generator, bank: BodyBank, captured: np.ndarray, count: int, plain: bool
) -> BodyScan:
    """Any person in any pose, with about `count` points. A `plain` one is like a `clean` one.

    `captured` (T, 22, 3, 3) are local rotations to draw poses from.
    """
    if plain or rng.random() < 0.15:
        person = _random_person(rng, bank)
        return scan_of(rng, _posed(rng, person, captured), 0, count)
    person, views = _random_person(rng, bank), pick(rng, [0, 4, 2, 1], p=[0.26, 0.31, 0.03, 0.4])
    # Most of what a depth camera meets: a grown person in street clothes, who stands facing it.
    facing_camera = views == 1 and person.height > 1.3 and rng.random() < 0.5
    _vary(rng, person, views != 1 and rng.random() < 0.22, facing_camera)
    setting = pick(rng, list(_SETTINGS), p=list(_SETTINGS.values()))
    if setting == "seated":
        posed = person.posed(seated_pose(rng), rng.uniform(0, 1, 2))
        posed = on_a_seat(rng, posed, person.height) if rng.random() < 0.8 else posed
    else:
        posed = _posed(rng, person, captured, rng.random() < (0.7 if facing_camera else 0.15))
    if setting == "cluttered":
        posed = beside_furniture(rng, posed, person.height)
    scan = scan_of(
        rng, posed, views, int(count * (1 if setting == "alone" else 1.4)), facing_camera
    )
    if np.sum(scan.parts != NO_PART) < _FEWEST_POINTS:  # a wall hides the person
        return BodyScan(scan.points, np.full(len(scan.points), NO_PART))
    if setting == "cut":
        kept = partly_seen(rng, scan.points, scan.parts)
        scan = scan[kept] if kept.sum() > _FEWEST_POINTS else scan
    elif setting == "by_an_object":
        scan = _joined(rng, scan, _object_beside(rng, scan, person.height))
    elif setting == "company":
        other = _beside(rng, bank, captured, scan, views)
        reach = np.linalg.norm(other.points - scan.points.mean(axis=0), axis=1)
        scan = _joined(rng, scan, other[reach < np.quantile(reach, rng.uniform(0.02, 0.3))])
    elif setting != "alone" and rng.random() < 0.4:  # what is left once a scene has been cropped
        reach = cdist(scan.points, posed.joints).min(axis=1) / person.height
        scan = scan[(scan.parts != NO_PART) | (reach < rng.uniform(0.1, 0.25))]
    scan.points, scan.parts = add_scan_faults(
        rng, scan.points, scan.parts, person.height, facing_camera
    )
    return scan


def non_human_scan(rng: Generator, bank: BodyBank, captured: np.ndarray, count: int) -> BodyScan:
    """A scan that is not one person: an object, an animal, or two people."""
    draw, views = rng.random(), pick(rng, [0, 4, 4, 1])
    if draw < 0.4:
        points = scan_of(rng, animal(rng, bank), views, count).points
    elif draw < 0.7:
        person = _random_person(rng, bank)
        _vary(rng, person, cartoon=False, street_clothes=False)
        first = scan_of(rng, _posed(rng, person, captured, rng.random() < 0.6), views, count // 2)
        points = _joined(rng, first, _beside(rng, bank, captured, first, views)).points
    else:
        points = _object_points(int(rng.integers(_OBJECTS))) @ from_vectors(rng.normal(0, 2, 3))
        points = points * np.exp(rng.normal(0, pick(rng, [0, 0.25]), 3))
    if not 0.4 <= draw < 0.7 and rng.random() < 0.4:  # a search of a scene cuts things in two
        depths = points @ rng.normal(size=3)
        points = points[depths <= np.quantile(depths, rng.uniform(0.4, 0.9))]
    return BodyScan(points, np.full(len(points), NO_PART))


def _random_person(rng: Generator, bank: BodyBank) -> Person:
    first, second = (int(row) for row in rng.integers(len(bank.heads), size=2))
    return Person(bank, first, second, rng.uniform(-0.15, 0.4))


def _vary(rng: Generator, person: Person, cartoon: bool, street_clothes: bool) -> None:
    person.reproportion(rng, cartoon)
    if rng.random() < (0.7 if cartoon else 0.08):
        simplify(rng, person)
    if street_clothes or rng.random() < (0.4 if cartoon else 0.85):
        dress(rng, person, street_clothes and rng.random() < 0.7)
    if rng.random() < 0.07:
        add_bag(rng, person)


def _posed(rng: Generator, person: Person, captured: np.ndarray, standing: bool = False) -> Posed:
    if not standing and rng.random() < 0.025:
        local = crawling_pose(rng)
    elif rng.random() < 0.04:
        local = attention_pose(rng)
    else:
        local = random_pose(rng, *person.t_posed(), captured, standing)
    return person.posed(local, rng.uniform(-0.5, 1.4, 2).clip(0) * rng.random() ** 0.5)


def _beside(
    rng: Generator, bank: BodyBank, captured: np.ndarray, scan: BodyScan, views: int
) -> BodyScan:
    """A second person of about the same size, who stands next to the one in `scan`."""
    person = _random_person(rng, bank)
    other = scan_of(rng, _posed(rng, person, captured, rng.random() < 0.6), views, len(scan.points))
    assert scan.joints is not None and other.joints is not None
    size = tree.height(scan.joints)
    points = (
        (other.points - other.joints[0]) * size / tree.height(other.joints) * rng.uniform(0.8, 1.2)
    )
    points = points @ from_vectors(UP * rng.normal(0, 0.3 if views == 1 else 2))
    aside = unit(rng.normal(size=3) * [1, 0, 0.5]) * size * rng.uniform(0.25, 0.6)
    return BodyScan(points + scan.joints[0] + aside, np.full(len(points), NO_PART))


def _object_beside(rng: Generator, scan: BodyScan, height: float) -> BodyScan:
    """A generated object that stands on the floor and just touches the person in `scan`."""
    points = _object_points(int(rng.integers(_OBJECTS))) @ from_vectors(rng.normal(0, 2, 3))
    size, aside = rng.uniform(0.2, 0.7), unit(rng.normal(size=3) * [1, 0, 1])
    points = points[: int(len(scan.points) * size**2) + 1] - points.mean(axis=0)
    points *= size * height / np.ptp(points, axis=0).max()
    points += scan.points.mean(axis=0)
    points[:, 1] += scan.points[:, 1].min() - points[:, 1].min()
    level = scan.points[scan.points[:, 1] <= points[:, 1].max()]
    shift = (level @ aside).max() - (points @ aside).min() + height * rng.uniform(-0.06, 0.02)
    return BodyScan(points + shift * aside, np.full(len(points), NO_PART))


def _joined(rng: Generator, scan: BodyScan, other: BodyScan) -> BodyScan:
    points, parts = np.vstack([scan.points, other.points]), np.append(scan.parts, other.parts)
    return replace(scan, points=points, parts=parts)[rng.permutation(len(points))]


@cache
def _object_points(number: int) -> np.ndarray:
    rng = np.random.default_rng([3, number])
    if number % 3:
        family = pick(rng, [*families.FAMILIES, *4 * ["assembly"], *3 * ["bulk"]])
        points = families.FAMILIES[family](rng).surface(rng, 3000).points
    else:
        family = pick(rng, [*tube_families.TRAINED, *3 * ["body"]])
        points = curve_scans.training_scan(rng, family, 4000).samples.points
    return rng.permutation(points)[:3000].astype(np.float32)


def scan_of(
    rng: Generator,
    posed: Posed,
    views: int,
    count: int,
    facing_camera: bool = False,
    view: np.ndarray | None = None,
) -> BodyScan:
    """About `count` points that so many cameras see. With none, buried surfaces are kept too.

    `view` (3, 3) turns the cameras, and is by default random.
    """
    if view is None:
        faces_it = rng.random() < (0.88 if facing_camera else 0.45)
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
        faces, shares = positions_on_surface(posed.vertices, posed.faces, drawn, rng)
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
