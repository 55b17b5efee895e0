"""Cost against size: `python benchmarks/forest_scale.py copies | tiles SIDE [JOBS]`.

`copies` sets 1, 9 and 100 copies of a tree of `data/trees` 10 m apart. `tiles` writes SIDE by SIDE
LAZ tiles of 10 m, each with five generated trees and 1.7 million points; 10 makes a hectare.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
from forest_accuracy import TEST_SEEDS, solved
from scipy.spatial.transform import Rotation

from skelight.forest.tiles import survey_tiles
from skelight.io import read
from skelight.metrics.forest import matched_stems
from skelight.runtime.workers import Workers
from skelight.synthetic.forest import generate_stand, ground_level

SLOPE = 0.2


def copies() -> None:
    tree = read("data/trees/HS-SIWOOD.csv").points
    alone = solved(tree).measure().summary[0]
    for side in (1, 3, 10):
        points = np.vstack([tree + [10 * i, 10 * j, 0] for i, j in np.ndindex(side, side)])
        start = time.process_time()
        columns = solved(points).measure().summary_columns
        seconds = (time.process_time() - start) / side**2
        length, volume = (abs(columns[n] / alone[n] - 1).max() for n in ("length", "volume"))
        print(
            f"{side**2} copies: {len(columns['x'])} trees, {seconds:.2f} CPU s each; "
            f"length within {length:.1%} and volume within {volume:.1%} of the lone tree's"
        )


def write_tiles(folder: Path, side: int) -> tuple[np.ndarray, int]:
    """Quarter turns of one stand on one hillside. Returns rows of x, y and volume, and a count."""
    stand = generate_stand(TEST_SEEDS[0], count=5, slope=SLOPE, degrees=0.125)
    feet, middle = np.array([tree.foot for tree in stand.trees]), np.array([5.0, 5.0, 0.0])
    # A tree is lifted with its foot, and anything else with the ground under it.
    anchors = np.where(stand.point_trees[:, None] < 0, stand.points, feet[stand.point_trees])
    heights = stand.points[:, 2] - ground_level(anchors[:, :2], SLOPE)
    rng, truth = np.random.default_rng(0), []
    for i, j in np.ndindex(side, side):
        turn = Rotation.from_euler("z", rng.integers(4) * np.pi / 2).as_matrix().T
        points, under, stems = (
            (positions - middle) @ turn + middle + [10 * i, 10 * j, 0]
            for positions in (stand.points, anchors, feet)
        )
        records = laspy.create(point_format=0)
        records.header.scales = np.full(3, 0.001)
        records.x, records.y = points[:, :2].T
        records.z = heights + ground_level(under[:, :2], SLOPE)
        records.write(folder / f"{i}_{j}.laz")
        truth.append(np.column_stack([stems[:, :2], [tree.volumes.sum() for tree in stand.trees]]))
    return np.vstack(truth), side**2 * len(heights)


def tiles(side: int, jobs: int = 1) -> None:
    """CPU time and memory are this process's, so they mean something only with one job."""
    with TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as writer:
            truth, count = writer.submit(write_tiles, Path(name), side).result()
        cpu, wall = time.process_time(), time.perf_counter()
        scene = survey_tiles([*Path(name).glob("*.laz")], Path(name, "scratch"), Workers(jobs))
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    found = scene.measure().summary_columns
    true, rows = matched_stems(truth[:, :2], np.column_stack([found["x"], found["y"]]), 0.5).T
    print(
        f"{count / 1e6:.1f} million points: {cpu:.0f} CPU s, {wall:.0f} s by the clock, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB; "
        f"{len(true)} of {len(truth)} trees and {len(found['x']) - len(true)} false, "
        f"volumes off by {abs(found['volume'][rows] / truth[true, 2] - 1).mean():.1%}"
    )


if __name__ == "__main__":
    {"copies": copies, "tiles": tiles}[sys.argv[1]](*map(int, sys.argv[2:]))
