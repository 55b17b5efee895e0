"""Shapes whose medial axes are known in closed form, made without the library's generator."""

import csv
from pathlib import Path

import numpy as np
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


def logged(run, key):
    return [float(row[key]) for row in table(Path(run) / "metrics.csv") if row.get(key)]
