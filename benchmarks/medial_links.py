"""Why links worsen Graph-SENet's reconstruction: its two terms, under two kinds of radius."""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree
from skelight.datamodules import ShapeNet
from timing import header, row

from skelight.geometry.balls import deepest_balls
from skelight.medial.graph_steps import GraphSteps, connect_and_fit
from skelight.medial.sweep import sweep
from skelight.metrics.medial import reconstruction_error
from skelight.weights import load_weights

STEPS = {
    "no links": GraphSteps("none", False, False, 0),
    "the initial graph": GraphSteps("priors", False, False, 0),
    "the initial graph, with triangles": GraphSteps("priors", False, True, 0),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="of paper/skeleton_point or paper/link_gae")
    parser.add_argument("--root", default="data/shapenet")
    parser.add_argument("--shapes", type=int, default=30)
    options = parser.parse_args()
    model, figures = load_weights(options.checkpoint).model, defaultdict(list)
    for shape in ShapeNet(options.root, sampler="random", limit=options.shapes).shapes("val"):
        points, own = shape.points.astype(float), model.skeleton(torch.from_numpy(shape.points))
        skeletons = {name: connect_and_fit(points, own, steps) for name, steps in STEPS.items()}
        if model.links is not None:
            skeletons["learned links, after Algorithm 1"] = own
        for name, skeleton in skeletons.items():
            depths = deepest_balls(points, sweep(skeleton, 0.015) @ skeleton.balls)[0]
            touching = replace(skeleton, radii=KDTree(points).query(skeleton.nodes)[0])
            errors = [reconstruction_error(points, each) for each in (skeleton, touching)]
            figures[name].append([np.mean(depths < 0), *errors])
    header("links", "points swallowed", "radii of Eq. 4", "radii that touch the nearest point")
    for name, rows in figures.items():
        swallowed, *errors = np.mean(rows, axis=0)
        row(name, f"{swallowed:.0%}", *(f"{error:.4f}" for error in errors))
