"""What scanners, photogrammetry and thinning do to the exact points of a model."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from skelight.core.labels import Label
from skelight.geometry.cleaning import cell_hashes, grid_cells
from skelight.geometry.nearby import farthest_rows, knn_arrays
from skelight.geometry.vectors import unit
from skelight.synthetic.choices import pick
from skelight.synthetic.surfaces import Samples
from skelight.synthetic.tubes import TubeModel

_MOST_FARTHEST = 7000  # points, which bounds the time


def _waves(rng: np.random.Generator, points: np.ndarray, rate: float) -> np.ndarray:
    """(N,) a smooth random field of about unit variance."""
    angles = points @ rng.normal(0, rate, (3, 4)) + rng.uniform(0, 6.3, 4)
    return np.sin(angles.astype(np.float32)) @ np.full(4, 0.7)


def roughen_ground(model: TubeModel, samples: Samples) -> None:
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


def ray_cast(model: TubeModel, samples: Samples) -> Samples:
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


def thickened_leaves(model: TubeModel, samples: Samples, radius: float) -> Samples:
    """Photogrammetry gives a blade two faces or a fuzzy depth. `radius` is the stem's."""
    rng = model.rng
    rows = np.flatnonzero(samples.labels == Label.LEAF)
    thin = np.minimum(radius * rng.uniform(0.05, 0.45), 0.3 * samples.balls[rows, 3])
    depths = pick(rng, [rng.choice([-1.0, 1.0], len(rows)), rng.normal(0, 0.7, len(rows))])
    samples.points[rows] += (thin * depths)[:, None] * samples.normals[rows]
    return samples


def inflated_leaves(model: TubeModel, samples: Samples, radius: float) -> Samples:
    """Meshing inflates each blade to a closed shell, and fuses it with whatever it touches."""
    rng = model.rng
    rows, before = np.flatnonzero(samples.labels == Label.LEAF), samples.points.copy()
    leaves, depths = samples[rows], np.zeros(len(samples))
    half_widths, spokes = leaves.balls[:, 3], leaves.points - leaves.balls[:, :3]
    depths[rows] = np.minimum(radius * model.log_uniform(0.25, 1.2), 0.9 * half_widths + radius / 8)
    depths[rows] *= np.exp(rng.uniform(0, 0.35) * _waves(rng, leaves.points, 0.25 / radius))
    # Points near the edge go round it.
    rim = np.minimum(np.sqrt(np.vecdot(spokes, spokes)) / half_widths, 1) ** 8
    turn = (rim * rng.uniform(0, np.pi / 2, len(rows)))[:, None]
    faces = rng.choice([-1.0, 1.0], (len(rows), 1)) * leaves.normals
    samples.points[rows] += depths[rows, None] * (
        np.cos(turn) * faces + np.sin(turn) * unit(spokes)
    )
    probes = np.arange(0, len(before), 1 + len(before) // 3000)
    hosts = probes[knn_arrays(before[probes], 1, samples.points)[1][:, 0]]
    steps = samples.points - before[hosts]
    in_leaf = np.vecdot(steps, steps) < (0.8 * depths[hosts]) ** 2
    in_stem = (depths > 0) & (samples.labels[hosts] == Label.WOOD)
    in_stem &= np.vecdot(steps, samples.normals[hosts]) < -0.1 * depths
    return samples[~(in_leaf | in_stem)]


def without_hollows(model: TubeModel, samples: Samples) -> Samples:
    """Leaves out what lies in the model's hollows."""
    for cone in model.hollows:
        offsets = samples.points - cone.path[0]
        ahead = offsets @ cone.tangents[0]
        radii = np.interp(ahead, [0, cone.length], cone.radii, left=0, right=0)
        samples = samples[np.vecdot(offsets, offsets) - ahead**2 >= radii**2]
    return samples


def hairy(model: TubeModel, samples: Samples) -> Samples:
    """Hairs and scanner fuzz on the stems, which are no part of their radius."""
    rng = model.rng
    has_hair = (samples.labels == Label.WOOD) & (rng.random(len(samples)) < rng.uniform(0.1, 0.6))
    hairs = samples[has_hair]
    lengths = np.minimum(hairs.balls[:, 3:], 0.03) * rng.uniform(0.08, 0.45)
    outward = hairs.normals * rng.exponential(1, (len(hairs), 1))
    samples.points[has_hair] += lengths * (outward + rng.normal(0, 0.5, outward.shape))
    return samples


def with_loose_leaves(model: TubeModel, samples: Samples) -> Samples:
    """The narrow base of a blade is often lost."""
    kept, blades = np.ones(len(samples), bool), [s for s in model.tubes if s.label == Label.LEAF]
    for blade in (blades[n] for n in model.rng.integers(len(blades), size=3)):
        rows = np.flatnonzero(samples.tubes == model.tubes.index(blade))
        gaps = np.linalg.norm(samples.balls[rows, :3] - blade.path[0], axis=1) / blade.length
        kept[rows] = np.abs(gaps - model.rng.uniform(0, 0.2)) > model.rng.uniform(0, 0.08)
    return samples[kept]


def filled(model: TubeModel, samples: Samples) -> Samples:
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


def unevenly_dense(model: TubeModel, samples: Samples) -> Samples:
    field = _waves(model.rng, samples.points, model.log_uniform(2, 15))
    return samples[model.rng.random(len(samples)) < np.exp(np.minimum(field - 0.5, 0) * 1.3)]


def with_holes(model: TubeModel, samples: Samples) -> Samples:
    kept = np.ones(len(samples), bool)
    for centre in model.rng.choice(samples.points, model.rng.integers(1, 9)):
        offsets = samples.points - centre
        kept &= np.vecdot(offsets, offsets) > model.log_uniform(0.015, 0.1) ** 2
    return samples[kept]


def evenly_spaced(model: TubeModel, samples: Samples) -> Samples:
    """Thinned to an even spacing, as most published scans are: by voxels, or by farthest points."""
    rng = model.rng
    if rng.random() < 0.5:
        count = max(int(len(samples) * rng.uniform(0.25, 0.5)), 1)
        return samples[farthest_rows(samples.points, min(count, _MOST_FARTHEST))]
    probes = samples.points[:: 1 + len(samples) // 20]
    spacing = np.median(np.partition(cdist(probes, samples.points), 4)[:, 4])
    cells = cell_hashes(grid_cells(samples.points, spacing * rng.uniform(0.8, 1.7) + 1e-6))
    _, rows, voxels = np.unique(cells, return_index=True, return_inverse=True)
    thinned = samples[rows]
    if rng.random() < 0.5:  # each voxel's mean, and not one of its points
        sums = [np.bincount(voxels, x) for x in samples.points.T]
        thinned.points = np.column_stack(sums) / np.bincount(voxels)[:, None]
    return thinned


def knots(model: TubeModel, samples: Samples) -> Samples:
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


def add_noise(model: TubeModel, samples: Samples, radius: float) -> None:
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


def strays(rng: np.random.Generator, samples: Samples, count: int) -> Samples:
    low, high = samples.points.min(axis=0), samples.points.max(axis=0)
    margin = 0.05 * (high - low).max()
    return _as_strays(rng.uniform(low - margin, high + margin, (count, 3)))


def mixed_pixels(model: TubeModel, samples: Samples, radius: float) -> Samples:
    """Mixed pixels, which hang near the surface."""
    rng = model.rng
    near = rng.choice(samples.points, int(len(samples) * model.log_uniform(0.003, 0.04)))
    away = unit(rng.normal(size=near.shape)) * rng.uniform(2, 8, (len(near), 1))
    return _as_strays(near + away * min(radius, 0.02))


def _as_strays(points: np.ndarray) -> Samples:
    nothing, balls = np.zeros_like(points), np.column_stack([points, np.ones(len(points))])
    labels, tubes = np.full(len(points), int(Label.STRAY)), np.full(len(points), -1)
    return Samples(points, nothing, balls, nothing, labels, tubes)
