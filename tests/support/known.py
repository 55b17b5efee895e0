"""Shapes whose medial axes are known in closed form, made without the library's generator."""

import csv
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def directions(rng, count):
    vectors = rng.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def capsule(radius, half_length, count=2000, seed=0):
    """Points, and the centre of each one's medial ball on the z axis."""
    rng = np.random.default_rng(seed)
    normals, centres = directions(rng, count), np.zeros((count, 3))
    on_side = rng.random(count) < half_length / (half_length + radius)
    centres[:, 2] = half_length * np.where(
        on_side, rng.uniform(-1, 1, count), np.sign(normals[:, 2])
    )
    normals[on_side, 2] = 0
    return centres + radius * normals / np.linalg.norm(normals, axis=1, keepdims=True), centres


def box(half_sizes, count=2000, seed=0):
    rng, half_sizes = np.random.default_rng(seed), np.array(half_sizes)
    points = rng.uniform(-1, 1, (count, 3))
    face = rng.choice(3, count, p=(1 / half_sizes) / (1 / half_sizes).sum())
    points[np.arange(count), face] = rng.choice([-1, 1], count)
    return points * half_sizes


def torus(radius, thickness, count=2000, seed=0):
    around, across = np.random.default_rng(seed).uniform(0, 2 * np.pi, (2, count, 1))
    outward = np.hstack([np.cos(around), np.sin(around), 0 * around])
    centres = radius * outward
    return centres + thickness * (np.cos(across) * outward + np.sin(across) * [0, 0, 1]), centres


def pieces(skeleton):
    size = (len(skeleton.nodes),) * 2
    graph = coo_array((np.ones(len(skeleton.edges)), tuple(skeleton.edges.T)), shape=size)
    return connected_components(graph, directed=False)[0]


def euler(skeleton):
    return len(skeleton.nodes) - len(skeleton.edges) + len(skeleton.faces)


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def state(run):
    return torch.load(f"runs/{run}/checkpoints/last.ckpt", weights_only=True)["state_dict"]


def logged(run, key):
    return [float(row[key]) for row in table(Path(run) / "metrics.csv") if row.get(key)]


def tubes(*limbs, count=20_000, noise=0.0, seed=0):
    """Points by area on open tubes, each a path and a radius, less those inside another."""
    rng = np.random.default_rng(seed)
    pieces = [
        (number, *ends, radius)
        for number, (path, radius) in enumerate(limbs)
        for ends in pairwise(np.array(path, float))
    ]
    owners, a, b, radii = map(np.array, zip(*pieces, strict=True))
    lengths = np.linalg.norm(b - a, axis=1)
    rows = rng.choice(len(a), count, p=lengths * radii / (lengths * radii).sum())
    spokes = np.cross((b - a)[rows], directions(rng, count))
    spokes *= (radii[rows] / np.linalg.norm(spokes, axis=1))[:, None]
    points = a[rows] + rng.random((count, 1)) * (b - a)[rows] + spokes
    buried = np.zeros(count, bool)
    for owner, start, end, radius in pieces:
        buried |= (owners[rows] != owner) & (to_segments(points, [start], [end]) < 0.98 * radius)
    return points[~buried] + rng.normal(0, noise, (count, 3))[~buried]


def to_segments(points, starts, ends):
    """Each point's distance to the nearest segment."""
    steps, offsets = np.subtract(ends, starts), np.asarray(points)[:, None] - starts
    shares = ((offsets * steps).sum(axis=2) / (steps * steps).sum(axis=1)).clip(0, 1)
    return np.linalg.norm(offsets - shares[..., None] * steps, axis=2).min(axis=1)


def leaning(base, degrees, length, heading=0):
    """A straight path from `base`, that far from upright."""
    tilt, turn = np.radians([degrees, heading])
    way = np.array([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)])
    return [np.array(base, float), base + length * way]


TRUNK = ([[0, 0, 0], [0, 0, 1]], 0.02)
LOW, HIGH = (leaning([0, 0, 0.35], 60, 0.5), 0.012), (leaning([0, 0, 0.6], 35, 0.4, 150), 0.01)
TWIG = (leaning(np.mean(LOW[0], axis=0), 10, 0.25), 0.007)
SAPLING = (TRUNK, LOW, HIGH, TWIG)


def counts(skeleton):
    """Pieces, loops and tips."""
    parts = pieces(skeleton)
    return parts, parts - euler(skeleton), int((np.bincount(skeleton.edges.ravel()) == 1).sum())


def length(skeleton):
    return np.linalg.norm(np.subtract(*skeleton.nodes[skeleton.edges.T]), axis=1).sum()
