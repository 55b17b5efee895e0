"""The curve method beside PyGEL3D and pc-skeletor, on the first shapes of the generated test split.

The peers get every advantage: strays are removed for them, and each is scored at the best of its
voxel sizes on these very shapes. Everything runs on one thread.
"""

import argparse
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from skelight.datamodules import GeneratedCurves
from timing import header, row, seconds

import skelight
from skelight.core.labels import Label
from skelight.metrics import curve as scores
from skelight.synthetic.curve_scans import CONDITIONS

PEERS = ("PyGEL3D", "pc-skeletor")
VOXELS = (100, 200, 400)


def figures(found, truth, time):
    ours, theirs = scores.topology(found), scores.topology(truth)
    errors = scores.axis_error(found, truth), abs(scores.length_error(found, truth))
    return (*errors, ours == theirs, time)


def run_peer(python, folder, name):
    script = Path(__file__).with_name("curve_peers.py")
    for voxels in VOXELS:
        command = [python, script, name, str(voxels), folder]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)


def saved_figures(file, truth):
    """A shape on which a peer fails is left out of its means."""
    if not file.exists():
        return (np.nan,) * 4
    with np.load(file) as saved:
        found = skelight.Skeleton(saved["nodes"], np.ones(len(saved["nodes"])), saved["edges"])
        used, edges = np.unique(found.edges, return_inverse=True)
        found = skelight.Skeleton(found.nodes[used], found.radii[used], edges)
        return figures(found, truth, float(saved["seconds"]))


def compare(python, count, folder):
    data, truths, ours = GeneratedCurves(test=count), [], []
    items = data.find()["test"]
    for number, item in enumerate(items):
        loaded = data.load(item)
        points, labels = loaded.cloud.points, loaded.cloud.attributes["labels"]
        truths.append(skelight.Skeleton(loaded.axis[:, :3], loaded.axis[:, 3], loaded.axis_edges))
        np.save(folder / f"{number}.npy", points[labels != Label.STRAY])
        time = seconds(partial(skelight.extract, points), 1)
        ours.append(figures(skelight.extract(points), truths[-1], time))
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(run_peer, python, folder), PEERS))
    results = {"skelight": ours} | {
        f"{name}, {voxels} voxels": [
            saved_figures(folder / f"{number}.{name}-{voxels}.npz", truth)
            for number, truth in enumerate(truths)
        ]
        for name in PEERS
        for voxels in VOXELS
    }
    header("", "axis error", *CONDITIONS, "length error", "topology", "median s", "failed")
    conditions = np.array([item.category for item in items])
    for name, rows in results.items():
        axis, length, right, time = np.array(rows, float).T
        parts = [np.nanmean(axis), *(np.nanmean(axis[conditions == c]) for c in CONDITIONS)]
        rest = (
            f"{np.nanmean(length):.1f} %",
            f"{np.nanmean(right):.0%}",
            f"{np.nanmedian(time):.2f}",
        )
        row(name, *(f"{part:.3f}" for part in parts), *rest, np.isnan(axis).sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the interpreter of the peers' environment")
    parser.add_argument("--shapes", type=int, default=40)
    options = parser.parse_args()
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder:
        compare(options.python, options.shapes, Path(folder))
