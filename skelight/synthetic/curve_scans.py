"""Scans of figures, with the faults of real ones."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from skelight.core.labels import Label
from skelight.geometry.cleaning import cell_hashes, grid_cells
from skelight.geometry.sampling import sample
from skelight.geometry.vectors import unit
from skelight.skeleton import Skeleton
from skelight.synthetic import plants
from skelight.synthetic.choices import pick
from skelight.synthetic.surfaces import Samples, sample_tubes
from skelight.synthetic.tube_families import PLANTS, build_tube_model
from skelight.synthetic.tubes import TubeModel

CONDITIONS = ("clean", "noisy", "one_sided", "gaps")


@dataclass
class CurveScan:
    samples: Samples
    truth: Skeleton


def scoring_scan(
    rng: np.random.Generator, family: str, condition: str, count: int = 20_000
) -> CurveScan:
    """A tidy figure under one of `CONDITIONS`, with `count` points.

    `noisy` has noise of 30 % of the median radius and 2 % strays. `one_sided` keeps the surface
    that faces one way. `gaps` cuts four balls, 5 to 8 % of the diagonal wide, out of the branches.
    """
    figure = build_tube_model(rng, family, tidy=True)
    truth = figure.skeleton()
    samples = sample_tubes(rng, figure.strands, 3 * count)
    if condition == "one_sided":
        facing = samples.normals @ figure.turned(np.array([0, 0, 1.0]), rng.uniform(60, 90)) > 0
        samples = samples[facing | (samples.labels == Label.LEAF)]
    if condition == "gaps":
        samples = _cut_branches(rng, samples, truth)
    samples = samples[rng.permutation(len(samples))[:count]]
    noise = np.median(truth.radii) * (0.3 if condition == "noisy" else 0.02)
    samples.points += rng.normal(0, noise, samples.points.shape)
    if condition == "noisy":
        samples = samples[np.arange(len(samples) - count // 50)] + _strays(
            rng, samples, count // 50
        )
    return CurveScan(samples, truth)


def training_scan(rng: np.random.Generator, family: str, most: int = 30_000) -> CurveScan:
    """Any figure with any mix of faults, at any angle."""
    figure = build_tube_model(rng, family, tidy=rng.random() < 0.15)
    if family in PLANTS and rng.random() < 0.35:
        for add in [[plants.add_ground], [plants.add_pot], [plants.add_pot, plants.add_ground]][
            rng.integers(3)
        ]:
            add(figure)
    count = int(most * figure.between(0.12, 1.5))
    bias = pick(rng, [0.0, 0.0, rng.uniform(0, 1)])
    samples = sample_tubes(rng, figure.strands, count, bias, keep_buried=rng.random() < 0.12)
    radius = float(np.median(np.concatenate([s.radii for s in figure.strands if not s.label])))
    _roughen_ground(figure, samples)
    if not figure.tidy and radius < 0.02 and rng.random() < 0.3:
        samples += _knots(figure, samples)
    evened = 0.5 if (samples.labels == Label.LEAF).any() else 0.15
    for chance, fault in ((0.48, _viewed), (0.25, _uneven), (0.4, _holed), (evened, _evened)):
        if rng.random() < chance and len(rest := fault(figure, samples)) > 200:
            samples = rest
    _shake(figure, samples, radius)
    if rng.random() < 0.4:
        samples += _strays(rng, samples, int(len(samples) * figure.between(0.001, 0.06)))
    if rng.random() < 0.2:
        samples += _halo(figure, samples, radius)
    truth = figure.skeleton()
    if rng.random() < 0.75:  # the rest stay upright, as the cells' grid meets most real scans
        turn = Rotation.random(random_state=rng).as_matrix()
        samples.points, samples.directions = samples.points @ turn, samples.directions @ turn
        samples.balls[:, :3] = samples.balls[:, :3] @ turn
        truth.nodes = truth.nodes @ turn
    return CurveScan(samples, truth)


def _cut_branches(rng: np.random.Generator, samples: Samples, truth: Skeleton) -> Samples:
    """The cuts avoid tips and each other, since nothing could tell what was there."""
    diagonal = np.linalg.norm(np.ptp(truth.nodes, axis=0))
    avoided = truth.nodes[np.bincount(truth.edges.ravel()) == 1]
    for _ in range(4):
        reach = diagonal * rng.uniform(0.025, 0.04)
        room = np.linalg.norm(truth.nodes[:, None] - avoided, axis=2).min(axis=1, initial=np.inf)
        if len(places := truth.nodes[room > 2.5 * reach]):
            centre = rng.choice(places)
            samples = samples[np.linalg.norm(samples.points - centre, axis=1) > reach]
            avoided = np.vstack([avoided, centre])
    return samples


def _waves(rng: np.random.Generator, points: np.ndarray, rate: float) -> np.ndarray:
    """(N,) a smooth random field of about unit variance."""
    angles = points @ rng.normal(0, rate, (3, 4)) + rng.uniform(0, 6.3, 4)
    return np.sin(angles.astype(np.float32)) @ np.full(4, 0.7)


def _roughen_ground(figure: TubeModel, samples: Samples) -> None:
    rng, rows = figure.rng, np.flatnonzero(samples.labels == Label.GROUND)
    if len(rows) == 0:
        return
    flat = samples.points[rows] * [1, 1, 0]
    away = np.minimum(np.linalg.norm(flat, axis=1), 1)
    height = away * _waves(rng, flat, 2) * pick(rng, [0, 0.02, 0.1])
    height += _waves(rng, flat, figure.between(15, 80)) * pick(rng, [0, 0.002, 0.008])
    height += rng.exponential(pick(rng, [1e-5, 1e-5, 0.002, 0.008]), len(rows))
    samples.points[rows, 2] += height
    samples.normals[rows] = 0  # seen from any side


def _viewed(figure: TubeModel, samples: Samples) -> Samples:
    """What one to three scanners see, perhaps on their rasters and with their shadows."""
    rng, seen = figure.rng, list[Samples]()
    rastered = rng.random() < 0.45
    trail = rng.uniform(0.5, 3) * (rng.random() < 0.4)
    pixel = figure.between(0.6, 1.8) / np.sqrt(len(samples)) * np.array([1, figure.between(1, 3)])
    for _ in range(pick(rng, [1, 1, 2, 3])):
        frame = Rotation.random(random_state=rng).as_matrix()
        facing = samples.normals @ frame[2] >= rng.uniform(-0.15, 0.35)
        part = samples[facing | (samples.labels != Label.WOOD)]
        # A beam as wide as a twig mixes its edges with what is behind them.
        grazing = (1 - np.abs(part.normals @ frame[2])) ** 2 * (part.labels == Label.WOOD)
        depths = trail * np.minimum(part.balls[:, 3], 0.008) * rng.uniform(0, 2, len(part))
        part.points -= np.outer(grazing * depths, frame[2])
        if rastered and len(part):
            local = part.points @ frame.T
            cells = np.rint(local[:, :2] / pixel).astype(np.int64)
            order = np.argsort(-local[:, 2])
            front = order[np.unique((cells @ [1 << 20, 1])[order], return_index=True)[1]]
            # Snap only part of the way on twigs, or the truth would no longer be their axis.
            move = (cells * pixel - local[:, :2])[front] @ frame[:2]
            part = part[front]
            part.points += move * np.minimum(part.balls[:, 3:] / (2 * pixel[1]), 1)
        seen.append(part if rastered else part[rng.random(len(part)) < 0.8 ** len(seen)])
        if len(seen) > 1:  # scans are never registered exactly
            seen[-1].points += rng.normal(0, 0.2, 3) * np.quantile(samples.balls[:, 3], 0.1)
    return sum(seen[1:], seen[0])


def _uneven(figure: TubeModel, samples: Samples) -> Samples:
    field = _waves(figure.rng, samples.points, figure.between(2, 15))
    return samples[figure.rng.random(len(samples)) < np.exp(np.minimum(field - 0.5, 0) * 1.3)]


def _holed(figure: TubeModel, samples: Samples) -> Samples:
    kept = np.ones(len(samples), bool)
    for centre in figure.rng.choice(samples.points, figure.rng.integers(1, 9)):
        offsets = samples.points - centre
        kept &= np.vecdot(offsets, offsets) > figure.between(0.015, 0.1) ** 2
    return samples[kept]


def _evened(figure: TubeModel, samples: Samples) -> Samples:
    """Thinned to an even spacing, as most published scans are."""
    if figure.rng.random() < 0.5:
        step = figure.between(0.6, 2.5) / np.sqrt(len(samples))
        cells = cell_hashes(grid_cells(samples.points, step))
        return samples[np.unique(cells, return_index=True)[1]]
    samples = samples[figure.rng.permutation(len(samples))[:14_000]]
    points = torch.from_numpy(samples.points[None])
    return samples[sample(points, max(len(samples) // 3, 1), "farthest")[0].numpy()]


def _knots(figure: TubeModel, samples: Samples) -> Samples:
    """Buds, scars and stubs, which belong to the axis that they sit on."""
    rng, wood = figure.rng, np.flatnonzero(samples.labels == Label.WOOD)
    places = rng.choice(wood, rng.integers(2, 10) if len(wood) else 0)
    knots = samples[
        np.repeat(places, np.ceil(rng.random(len(places)) * len(wood) / 150).astype(int))
    ]
    sizes = np.minimum(knots.balls[:, 3:], 0.008)
    outward = knots.normals * rng.uniform(0, 3, (len(knots), 1))
    knots.points += sizes * (outward + rng.normal(0, 0.5, knots.points.shape))
    return knots


def _shake(figure: TubeModel, samples: Samples, radius: float) -> None:
    """Noise, up to as thick as a thin stem; stronger along one line of sight; and wind."""
    rng, shape = figure.rng, samples.points.shape
    scale = min(radius, 0.02)
    noise = scale * (rng.uniform(0.15, 0.8) if rng.random() < 0.4 else figure.between(0.005, 0.15))
    samples.points += rng.standard_normal(shape, np.float32) * noise
    if rng.random() < 0.25:
        ranging = rng.normal(0, scale * rng.uniform(0.1, 1.1), len(samples))
        samples.points += np.outer(ranging, unit(rng.normal(size=3)))
    if radius < 0.012 and not figure.tidy and rng.random() < 0.25:
        # A swaying stem is caught in another place by each sweep, and by each scan.
        gusts = _waves(rng, samples.points, figure.between(0.08, 0.4) / radius)
        if rng.random() < 0.5:
            gusts = np.where(
                rng.random(len(samples)) < 0.6, gusts / 2, _waves(rng, samples.points, 4)
            )
        samples.points += np.outer(gusts, rng.normal(0, rng.uniform(0.2, 0.9) * radius, 3))


def _strays(rng: np.random.Generator, samples: Samples, count: int) -> Samples:
    low, high = samples.points.min(axis=0), samples.points.max(axis=0)
    margin = 0.05 * (high - low).max()
    return _as_strays(rng.uniform(low - margin, high + margin, (count, 3)))


def _halo(figure: TubeModel, samples: Samples, radius: float) -> Samples:
    """Mixed pixels, which hang near the surface."""
    rng = figure.rng
    near = rng.choice(samples.points, int(len(samples) * figure.between(0.003, 0.04)))
    away = unit(rng.normal(size=near.shape)) * rng.uniform(2, 8, (len(near), 1))
    return _as_strays(near + away * min(radius, 0.02))


def _as_strays(points: np.ndarray) -> Samples:
    nothing, balls = np.zeros_like(points), np.column_stack([points, np.ones(len(points))])
    return Samples(points, nothing, balls, nothing, np.full(len(points), int(Label.STRAY)))
