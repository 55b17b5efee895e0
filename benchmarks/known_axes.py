"""Nodes against axes known in closed form, on shapes made without the training generator.

The truth is the rod's centre line or the slab's middle plane alone, so a node on a fin that runs
into an edge counts as off.
"""

import sys
from pathlib import Path

import numpy as np
import torch
import trimesh
from scipy.spatial.transform import Rotation
from timing import header, row

import skelight
from skelight.geometry.preparation import Preprocessing, prepare
from skelight.medial.baselines import baseline_nodes
from skelight.medial.graph_steps import GraphSteps, connect_and_fit

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.known import box, capsule


def cylinder(radius: float, seed: int) -> np.ndarray:
    mesh = trimesh.creation.cylinder(radius, 2, sections=128)
    return trimesh.sample.sample_surface(mesh, 2000, seed=seed)[0]


SHAPES = {
    "round-ended rod": (lambda r, seed: capsule(r, 1 - r, seed=seed)[0], [1, 1, 0]),
    "flat-ended rod": (cylinder, [1, 1, 0]),
    "square bar": (lambda r, seed: box([r, r, 1], seed=seed), [1, 1, 0]),
    "slab": (lambda r, seed: box([1, 0.8, r], seed=seed), [0, 0, 1]),
}
RADII = (0.03, 0.1, 0.2, 0.3, 0.4)


def without_network(points: np.ndarray) -> skelight.Skeleton:
    prepared = prepare(skelight.Cloud(points), Preprocessing())
    coarse = baseline_nodes(torch.from_numpy(prepared.points), "kmeans", 100)
    steps = GraphSteps("priors", prune=False, triangles=True, fit_steps=12)
    return prepared.frame.restore(connect_and_fit(prepared.points.astype(float), coarse, steps))


if __name__ == "__main__":
    header("median offset in radii: default / no network", *(f"radius {r}" for r in RADII))
    for name, (make, across) in SHAPES.items():
        cells = []
        for radius in RADII:
            medians = []
            for method in (lambda points: skelight.extract(points, "medial"), without_network):
                nodes = []
                for seed in range(5):
                    turn = Rotation.random(None, seed).as_matrix()
                    nodes.append(method(make(radius, seed) @ turn.T).nodes @ turn)
                medians.append(
                    np.median(np.linalg.norm(np.vstack(nodes) * across, axis=1)) / radius
                )
            cells.append("{:.2f} / {:.2f}".format(*medians))
        row(name, *cells)
