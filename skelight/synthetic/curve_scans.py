"""Scans of models, with the faults of real ones."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from skelight.core.labels import Label
from skelight.skeleton import Skeleton
from skelight.synthetic import plants
from skelight.synthetic import scan_faults as faults
from skelight.synthetic.choices import pick
from skelight.synthetic.surfaces import Samples, sample_tubes
from skelight.synthetic.tube_families import PLANTS, build_tube_model
from skelight.synthetic.tubes import UP, TubeModel

CONDITIONS = ("clean", "noisy", "one_sided", "gaps")
# How often each befalls a bare model, and a leafy one. Crops are mostly scanned from all round.
_FAULTS = {
    faults.hairy: (0.04, 0.3),
    faults.with_loose_leaves: (0.0, 0.15),
    faults.ray_cast: (0.48, 0.15),
    faults.unevenly_dense: (0.25, 0.1),
    faults.with_holes: (0.4, 0.15),
}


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
        samples = samples[np.arange(len(samples) - count // 50)] + faults.strays(
            rng, samples, count // 50
        )
    return CurveScan(samples, truth)


def training_scan(rng: np.random.Generator, family: str, most: int = 30_000) -> CurveScan:
    """Any model with any mix of faults, at any angle."""
    model = build_tube_model(rng, family, tidy=rng.random() < 0.12)
    is_leafy = any(tube.label == Label.LEAF for tube in model.tubes)
    radius = float(np.median(np.concatenate([s.radii for s in model.tubes if not s.label])))
    if family in PLANTS:
        _add_surroundings(model, family)
    count = int(most * model.log_uniform(0.28 if is_leafy else 0.12, 0.9 if is_leafy else 1.4))
    bias = pick(rng, [0.0, 0.0, rng.uniform(0, 0.5 if is_leafy else 1)])
    samples = sample_tubes(rng, model.tubes, count, bias, keep_buried=rng.random() < 0.12)
    if family in PLANTS:
        faults.roughen_ground(model, samples)
    if not model.tidy and radius < 0.02 and rng.random() < 0.3:
        samples += faults.knots(model, samples)
    if is_leafy and rng.random() < 0.65:
        thicken = pick(rng, [faults.thickened_leaves, faults.inflated_leaves])
        samples = thicken(model, samples, model.tubes[0].radii.mean())
    elif radius > 0.015 and (samples.labels == Label.WOOD).all() and rng.random() < 0.2:
        return _rotated(rng, CurveScan(faults.filled(model, samples), model.skeleton()))
    samples = faults.without_hollows(model, samples)
    for fault, probabilities in _FAULTS.items():
        if rng.random() < probabilities[is_leafy] and len(rest := fault(model, samples)) > 200:
            samples = rest
    faults.add_noise(model, samples, radius * (pick(rng, [0.1, 0.3, 0.7]) if is_leafy else 1))
    if len(samples) > max(most / 8, 1000) and rng.random() < (0.7 if is_leafy else 0.22):
        samples = faults.evenly_spaced(model, samples)
    if rng.random() < 0.33:
        share = model.log_uniform(0.0005, pick(rng, [0.06, 0.06, 0.5]))
        samples += faults.strays(rng, samples, int(len(samples) * share))
    if rng.random() < 0.15:
        samples += faults.mixed_pixels(model, samples, radius)
    return _rotated(rng, CurveScan(samples, model.skeleton()))


def _add_surroundings(model: TubeModel, family: str) -> None:
    """Sometimes a neighbour or two, a pot, or the ground."""
    rng = model.rng
    for _ in range(rng.integers(1, 3) if rng.random() < 0.05 else 0):
        shift = model.direction_at_angle(UP, 90) * rng.uniform(0.2, 0.8)
        neighbour = build_tube_model(rng, family, model.tidy)
        for tube in neighbour.tubes + neighbour.hollows:
            tube.path = tube.path + shift
        model.tubes += neighbour.tubes
        model.hollows += neighbour.hollows
    if rng.random() < 0.24:
        pot, ground = plants.add_pot, plants.add_ground
        for add in pick(rng, [[ground], [pot], [pot], [pot, ground]]):
            add(model)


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
