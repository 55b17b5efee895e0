"""Generated shapes that the similarity learns from."""

from collections.abc import Iterator

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from skelight.core.cloud import Cloud
from skelight.geometry.mesh_sampling import sample_surface
from skelight.synthetic.people.body_bank import BodyBank
from skelight.synthetic.people.outfits import dress, simplify
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose

_DENSE, _SPARSE = (2_500, 8_000), (600, 1_600)  # the least and the most points of a sampling
_RINGS, _SIDES = 20, 10


def person(rng: np.random.Generator, bank: BodyBank, row: int, poses: int) -> Iterator[Cloud]:
    """Meshes of one body in random poses. A quarter of the rows are cartoons, a quarter dressed."""
    body = Person(bank, row)
    if row % 4 == 0:
        body.reproportion(rng, cartoon=True)
        simplify(rng, body)
    elif row % 4 == 1:
        dress(rng, body)
    for _ in range(poses):
        mesh = body.posed(random_pose(rng, *body.t_posed(), np.empty(0)), rng.random(2))
        yield Cloud(mesh.vertices, mesh.faces)


def creature(rng: np.random.Generator) -> Cloud:
    """A tube with up to seven limbs, all of them bent."""
    count = rng.integers(1, 9)
    lengths = np.append(1, rng.uniform(0.2, 1, count - 1) * rng.uniform(0.5, 1.2))
    body_radius = np.exp(rng.uniform(np.log(0.02), np.log(0.25)))
    limb_radii = body_radius * np.append(1, rng.uniform(0.2, 0.8, count - 1))
    along = np.linspace(0, 1, _RINGS)
    waves = np.cos(np.pi * np.arange(1, 4)[:, None] * along)
    radii = limb_radii[:, None] * np.exp(rng.normal(0, rng.uniform(0, 0.3), (count, 3)) @ waves)
    roots, directions = rng.integers(_RINGS, size=count), Rotation.random(count, rng=rng)
    bending = rng.uniform(0, 2) * min(1, 0.1 / body_radius)
    tubes, spine, frames = [], np.zeros((_RINGS, 3)), Rotation.identity(_RINGS)
    for limb in range(count):
        bend = rng.normal(0, bending, 3) * [1, 1, 0]
        own = frames[roots[limb]] * directions[limb] * Rotation.from_rotvec(along[:, None] * bend)
        start = spine[roots[limb]] + own[0].apply([0, 0, 0.7 * radii[0, roots[limb]]])
        centres = start + own.apply([0, 0, lengths[limb] / _RINGS]).cumsum(axis=0)
        tubes.append(_tube(centres, own.as_matrix(), radii[limb]))
        if limb == 0:
            spine, frames = centres, own
    return _joined(tubes)


def snake(rng: np.random.Generator) -> Cloud:
    """One slender tube, from straight to curled into a ring."""
    along = np.linspace(0, 1, _RINGS)[:, None]
    bends = along * [rng.uniform(0, 6), 0, 0] + along**2 * rng.normal(0, 1, 3) * rng.random()
    frames = Rotation.from_rotvec(bends)
    centres = frames.apply([0, 0, 1 / _RINGS]).cumsum(axis=0)
    return _tube(centres, frames.as_matrix(), np.full(_RINGS, rng.uniform(0.01, 0.06)))


def assembly(rng: np.random.Generator) -> Cloud:
    """Boards, legs, blocks and round parts on a grid, as in furniture."""
    sides = np.exp(rng.uniform(-1.3, 0, 3))
    stops = np.sort(np.vstack([np.zeros(3), rng.random((3, 3)), np.ones(3)]), axis=0) - 0.5
    parts, thickness, roundness = [], np.exp(rng.uniform(-4.5, -2.3)), rng.random() ** 2
    for _ in range(rng.integers(1, 9)):
        ends = np.sort([rng.choice(5, 2, False, [0.35, 0.1, 0.1, 0.1, 0.35]) for _ in range(3)])
        low, high = np.take_along_axis(stops, ends.T, axis=0) * sides
        thin = rng.permutation(3) < rng.choice(3, p=[0.25, 0.5, 0.25])
        centre = np.where(thin, np.where(rng.random(3) < 0.5, low, high), (low + high) / 2)
        size = np.where(thin, thickness * rng.uniform(0.5, 2), high - low + thickness)
        part = _round_part(rng) if rng.random() < roundness else trimesh.creation.box()
        turn = Rotation.from_rotvec([rng.normal(0, 0.3) * (rng.random() < 0.2), 0, 0])
        vertices = turn.apply(np.array(part.vertices * size)) + centre
        parts.append(Cloud(vertices, np.array(part.faces)))
        for axis in np.flatnonzero(rng.random(3) < [0.6, 0, 0.3]):
            mirror = 1 - 2 * np.eye(3)[axis]
            parts.append(Cloud(parts[-1].points * mirror, parts[-1].faces))
    return _joined(parts)


def volume(rng: np.random.Generator) -> Cloud:
    """Noise that fills a box or an ellipsoid, or is Gaussian."""
    cube = rng.uniform(-1, 1, (20_000, 3))
    fillings = cube, cube[np.linalg.norm(cube, axis=1) < 1], rng.normal(size=cube.shape)
    return Cloud(fillings[rng.choice(3, p=[0.5, 0.25, 0.25])] * rng.uniform(0.5, 1, 3))


def samplings(rng: np.random.Generator, shape: Cloud) -> Iterator[Cloud]:
    """A dense and a sparse random sample of a mesh or a cloud. Some are uneven, and some noisy."""
    pool = shape.points
    if shape.faces is not None:
        pool = sample_surface(pool, shape.faces, 2 * _DENSE[1])
    size = np.linalg.norm(pool.std(axis=0))
    for counts in (_DENSE, _SPARSE):
        slope = rng.normal(0, 0.6, 3) * (rng.random() < 0.25) / size
        keys = pool @ slope + rng.gumbel(size=len(pool))  # a weighted draw without replacement
        points = pool[np.argsort(-keys)[: round(np.exp(rng.uniform(*np.log(counts))))]]
        noise = size * rng.uniform(0, 0.01) * (rng.random() < 0.2)
        yield Cloud(points + rng.normal(0, noise, points.shape))


def _tube(centres: np.ndarray, frames: np.ndarray, radii: np.ndarray) -> Cloud:
    """A closed mesh around `centres` (R, 3), whose `frames` (R, 3, 3) have Z along it."""
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(_SIDES)])
    rings = centres[:, None] + radii[:, None, None] * circle @ frames.mT
    tips = centres[[0, -1]] + frames[[0, -1], :, 2] * radii[[0, -1], None] * [[-0.5], [0.5]]
    first, last = tips[:, None, None].repeat(_SIDES, axis=2)
    index = np.arange((len(centres) + 2) * _SIDES).reshape(-1, _SIDES)
    beside = np.roll(index, 1, axis=1)
    faces = np.dstack([index[:-1], beside[:-1], index[1:], beside[:-1], beside[1:], index[1:]])
    return Cloud(np.vstack([first, rings, last]).reshape(-1, 3), faces.reshape(-1, 3))


def _round_part(rng: np.random.Generator) -> trimesh.Trimesh:
    """A cylinder, an ellipsoid or an open vessel, in a unit cube."""
    draw, heights = rng.random(), np.linspace(-0.5, 0.5, 8)
    if draw < 0.35:
        return trimesh.creation.cylinder(0.5, 1, sections=16)
    if draw < 0.6:
        return trimesh.creation.icosphere(2, 0.5)
    radii = np.interp(heights, np.linspace(-0.5, 0.5, 4), rng.uniform(0.1, 0.5, 4))
    outline = np.vstack([[0, -0.5], np.column_stack([radii, heights])])
    return trimesh.creation.revolve(outline, sections=16)


def _joined(parts: list[Cloud]) -> Cloud:
    starts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    faces = [part.faces + start for part, start in zip(parts, starts, strict=True)]
    return Cloud(np.vstack([part.points for part in parts]), np.vstack(faces))
