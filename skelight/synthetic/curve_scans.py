"""Scans of models, with the faults of real ones."""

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
    """Scanned points, each with its own truth, and the true skeleton of the wood."""

    samples: Samples
    truth: Skeleton


def scoring_scan(
    rng: np.random.Generator, family: str, condition: str, count: int = 20_000
) -> CurveScan:
    """A tidy model under one of `CONDITIONS`, with `count` points.

    `noisy` has noise of 30 % of the median radius and 2 % strays. `one_sided` keeps the surface
    that faces one way. `gaps` cuts four balls, 5 to 8 % of the diagonal wide, out of the branches.
    """
    model = build_tube_model(rng, family, tidy=True)
    truth = model.skeleton()
    samples = sample_tubes(rng, model.tubes, 3 * count)
    if condition == "one_sided":
        facing = (
            samples.normals @ model.direction_at_angle(np.array([0, 0, 1.0]), rng.uniform(60, 90))
            > 0
        )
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
    """Any model with any mix of faults, at any angle."""
    model = build_tube_model(rng, family, tidy=rng.random() < 0.15)
    if family in PLANTS and rng.random() < 0.27:
        for add in [[plants.add_ground], [plants.add_pot], [plants.add_pot, plants.add_ground]][
            rng.integers(3)
        ]:
            add(model)
    is_leafy = any(tube.label == Label.LEAF for tube in model.tubes)
    count = int(most * model.log_uniform(0.2 if is_leafy else 0.12, 0.9 if is_leafy else 1.5))
    bias = pick(rng, [0.0, 0.0, rng.uniform(0, 1)])
    samples = sample_tubes(rng, model.tubes, count, bias, keep_buried=rng.random() < 0.12)
    radius = float(np.median(np.concatenate([s.radii for s in model.tubes if not s.label])))
    if family in PLANTS:
        _roughen_ground(model, samples)
    if not model.tidy and radius < 0.02 and rng.random() < 0.3:
        samples += _knots(model, samples)
    faults = {_ray_cast: 0.48, _unevenly_dense: 0.25, _with_holes: 0.4, _evenly_spaced: 0.15}
    if is_leafy:  # crops are mostly scanned from all round, and then thinned
        _thicken_leaves(model, samples, radius)
        faults |= {_ray_cast: 0.2, _unevenly_dense: 0.15, _with_holes: 0.25, _evenly_spaced: 0.5}
    elif radius > 0.015 and (samples.labels == Label.WOOD).all() and rng.random() < 0.25:
        return _rotated(rng, CurveScan(_filled(model, samples), model.skeleton()))
    for fault, probability in faults.items():
        if rng.random() < probability and len(rest := fault(model, samples)) > 200:
            samples = rest
    _add_noise(model, samples, radius * (pick(rng, [0.3, 0.5, 1]) if is_leafy else 1))
    if rng.random() < 0.4:
        samples += _strays(rng, samples, int(len(samples) * model.log_uniform(0.001, 0.06)))
    if rng.random() < 0.2:
        samples += _mixed_pixels(model, samples, radius)
    return _rotated(rng, CurveScan(samples, model.skeleton()))


def _rotated(rng: np.random.Generator, scan: CurveScan) -> CurveScan:
    """Half of the scans get any rotation. The rest stay along the cells' grid, as many are run."""
    if rng.random() < 0.5:
        samples, rotation = scan.samples, Rotation.random(rng=rng).as_matrix()
        samples.points, samples.directions = (
            samples.points @ rotation,
            samples.directions @ rotation,
        )
        samples.balls[:, :3] = samples.balls[:, :3] @ rotation
        scan.truth.nodes = scan.truth.nodes @ rotation
    return scan


def _cut_branches(rng: np.random.Generator, samples: Samples, truth: Skeleton) -> Samples:
    """The cuts avoid tips and each other, since nothing could tell what was there."""
    diagonal = np.linalg.norm(np.ptp(truth.nodes, axis=0))
    avoided = truth.nodes[np.bincount(truth.edges.ravel()) == 1]
    for _ in range(4):
        reach = diagonal * rng.uniform(0.025, 0.04)
        room = np.linalg.norm(truth.nodes[:, None] - avoided, axis=2).min(axis=1, initial=np.inf)
        if len(positions := truth.nodes[room > 2.5 * reach]):
            centre = rng.choice(positions)
            samples = samples[np.linalg.norm(samples.points - centre, axis=1) > reach]
            avoided = np.vstack([avoided, centre])
    return samples


def _waves(rng: np.random.Generator, points: np.ndarray, rate: float) -> np.ndarray:
    """(N,) a smooth random field of about unit variance."""
    angles = points @ rng.normal(0, rate, (3, 4)) + rng.uniform(0, 6.3, 4)
    return np.sin(angles.astype(np.float32)) @ np.full(4, 0.7)


def _roughen_ground(model: TubeModel, samples: Samples) -> None:
    rng, rows = model.rng, np.flatnonzero(samples.labels == Label.GROUND)
    if len(rows) == 0:
        return
    flat = samples.points[rows] * [1, 1, 0]
    away = np.minimum(np.linalg.norm(flat, axis=1), 1)
    height = away * _waves(rng, flat, 2) * pick(rng, [0, 0.02, 0.1])
    height += _waves(rng, flat, model.log_uniform(15, 80)) * pick(rng, [0, 0.002, 0.008])
    height += rng.exponential(pick(rng, [1e-5, 1e-5, 0.002, 0.008]), len(rows))
    samples.points[rows, 2] += height
    samples.normals[rows] = 0  # seen from any side


def _ray_cast(model: TubeModel, samples: Samples) -> Samples:
    """What one to three scanners see, perhaps on their rasters and with their shadows."""
    rng, seen = model.rng, list[Samples]()
    rastered = rng.random() < 0.45
    trail = rng.uniform(0.5, 3) * (rng.random() < 0.4)
    pixel = (
        model.log_uniform(0.6, 1.8) / np.sqrt(len(samples)) * np.array([1, model.log_uniform(1, 3)])
    )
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


def _thicken_leaves(model: TubeModel, samples: Samples, radius: float) -> None:
    """Photogrammetry gives a blade two faces or a fuzzy depth, and a stem its hairs.

    Meshing inflates a blade to a closed shell, up to half as thick as it is wide.
    """
    rng, is_leaf = model.rng, samples.labels == Label.LEAF
    leaves = samples[is_leaf]
    half_widths, faces = leaves.balls[:, 3], rng.choice([-1.0, 1.0], len(leaves))
    across = np.linalg.norm(leaves.points - leaves.balls[:, :3], axis=1) / half_widths
    thin = np.minimum(radius * rng.uniform(0.05, 0.6), 0.35 * half_widths)
    shell = np.minimum(radius * rng.uniform(0.3, 1.3), 0.7 * half_widths)
    shell *= np.sqrt(1 - across.clip(0, 1) ** 4) * np.exp(0.2 * _waves(rng, leaves.points, 20))
    depths = [0 * thin, faces * thin, rng.normal(0, 0.7, len(leaves)) * thin, faces * shell]
    samples.points[is_leaf] += pick(rng, depths, [0.36, 0.14, 0.18, 0.32])[:, None] * leaves.normals
    if rng.random() < 0.25:
        hairs = rng.exponential(rng.uniform(0.1, 0.5), len(samples)) * (
            samples.labels == Label.WOOD
        )
        hairs *= samples.balls[:, 3] * (rng.random(len(samples)) < 0.3)
        samples.points += hairs[:, None] * samples.normals


def _filled(model: TubeModel, samples: Samples) -> Samples:
    """Points throughout the volume, as a segmented CT scan has: at random, or on its voxels."""
    rng, feet, radii = model.rng, samples.balls[:, :3], samples.balls[:, 3]
    samples.points = feet + (samples.points - feet) * np.sqrt(rng.random((len(samples), 1)))
    samples = samples[rng.random(len(samples)) * np.quantile(radii, 0.8) < radii]
    if rng.random() < 0.3:
        return samples
    volume = sum(np.pi * np.mean(tube.radii**2) * tube.length for tube in model.tubes)
    step = min((3 * volume / len(samples)) ** (1 / 3), np.median(radii) / 1.5)
    voxels = np.rint(samples.points / step).astype(np.int64)
    samples.points = voxels * step
    return samples[np.unique(cell_hashes(voxels), return_index=True)[1]]


def _unevenly_dense(model: TubeModel, samples: Samples) -> Samples:
    field = _waves(model.rng, samples.points, model.log_uniform(2, 15))
    return samples[model.rng.random(len(samples)) < np.exp(np.minimum(field - 0.5, 0) * 1.3)]


def _with_holes(model: TubeModel, samples: Samples) -> Samples:
    kept = np.ones(len(samples), bool)
    for centre in model.rng.choice(samples.points, model.rng.integers(1, 9)):
        offsets = samples.points - centre
        kept &= np.vecdot(offsets, offsets) > model.log_uniform(0.015, 0.1) ** 2
    return samples[kept]


def _evenly_spaced(model: TubeModel, samples: Samples) -> Samples:
    """Thinned to an even spacing, as most published scans are."""
    if model.rng.random() < 0.5:
        step = model.log_uniform(0.6, 2.5) / np.sqrt(len(samples))
        cells = cell_hashes(grid_cells(samples.points, step))
        return samples[np.unique(cells, return_index=True)[1]]
    samples = samples[model.rng.permutation(len(samples))[:9000]]
    points = torch.from_numpy(samples.points[None])
    return samples[sample(points, max(2 * len(samples) // 5, 1), "farthest")[0].numpy()]


def _knots(model: TubeModel, samples: Samples) -> Samples:
    """Buds, scars and stubs, which belong to the axis that they sit on."""
    rng, wood = model.rng, np.flatnonzero(samples.labels == Label.WOOD)
    positions = rng.choice(wood, rng.integers(2, 10) if len(wood) else 0)
    knots = samples[
        np.repeat(positions, np.ceil(rng.random(len(positions)) * len(wood) / 150).astype(int))
    ]
    sizes = np.minimum(knots.balls[:, 3:], 0.008)
    outward = knots.normals * rng.uniform(0, 3, (len(knots), 1))
    knots.points += sizes * (outward + rng.normal(0, 0.5, knots.points.shape))
    return knots


def _add_noise(model: TubeModel, samples: Samples, radius: float) -> None:
    """Noise, up to as thick as a thin stem; stronger along one line of sight; and wind."""
    rng, shape = model.rng, samples.points.shape
    scale = min(radius, 0.02)
    noise = scale * (
        rng.uniform(0.15, 0.8) if rng.random() < 0.4 else model.log_uniform(0.005, 0.15)
    )
    samples.points += rng.standard_normal(shape, np.float32) * noise
    if rng.random() < 0.25:
        ranging = rng.normal(0, scale * rng.uniform(0.1, 1.1), len(samples))
        samples.points += np.outer(ranging, unit(rng.normal(size=3)))
    if radius < 0.012 and not model.tidy and rng.random() < 0.25:
        # A swaying stem is caught in another place by each sweep, and by each scan.
        gusts = _waves(rng, samples.points, model.log_uniform(0.08, 0.4) / radius)
        if rng.random() < 0.5:
            gusts = np.where(
                rng.random(len(samples)) < 0.6, gusts / 2, _waves(rng, samples.points, 4)
            )
        samples.points += np.outer(gusts, rng.normal(0, rng.uniform(0.2, 0.9) * radius, 3))


def _strays(rng: np.random.Generator, samples: Samples, count: int) -> Samples:
    low, high = samples.points.min(axis=0), samples.points.max(axis=0)
    margin = 0.05 * (high - low).max()
    return _as_strays(rng.uniform(low - margin, high + margin, (count, 3)))


def _mixed_pixels(model: TubeModel, samples: Samples, radius: float) -> Samples:
    """Mixed pixels, which hang near the surface."""
    rng = model.rng
    near = rng.choice(samples.points, int(len(samples) * model.log_uniform(0.003, 0.04)))
    away = unit(rng.normal(size=near.shape)) * rng.uniform(2, 8, (len(near), 1))
    return _as_strays(near + away * min(radius, 0.02))


def _as_strays(points: np.ndarray) -> Samples:
    nothing, balls = np.zeros_like(points), np.column_stack([points, np.ones(len(points))])
    labels, tubes = np.full(len(points), int(Label.STRAY)), np.full(len(points), -1)
    return Samples(points, nothing, balls, nothing, labels, tubes)
