"""Cost against size: `python benchmarks/forest_scale.py copies | write DIR SIDE | tiles DIR`.

`copies` sets 1, 9 and 100 copies of a tree of `data/trees` 10 m apart. `write` generates SIDE by
SIDE LAZ tiles of 10 m, each with five trees and a million points; 10 makes a hectare. `tiles` runs
`skelight extract DIR --tiles` with any further options, and scores it.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
import psutil
from forest_accuracy import TEST_SEEDS, solved
from scipy.spatial.transform import Rotation

from skelight import Skeleton, read
from skelight.metrics.forest import matched_stems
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


def write(folder: str, side: str) -> None:
    """Quarter turns of one stand on one hillside. Each tile's truth is rows of x, y and volume."""
    stand = generate_stand(TEST_SEEDS[0], count=5, slope=SLOPE, degrees=0.162)
    feet = np.array([tree.foot[:2] for tree in stand.trees])
    volumes, is_low = [tree.volumes.sum() for tree in stand.trees], stand.point_trees < 0

    def levels(plan: np.ndarray, stems: np.ndarray) -> np.ndarray:
        """A tree is lifted with its foot, and anything else with the ground under it."""
        found = ground_level(stems, SLOPE)[stand.point_trees]
        found[is_low] = ground_level(plan[is_low], SLOPE)
        return found

    heights, rng = stand.points[:, 2] - levels(stand.points[:, :2], feet), np.random.default_rng(0)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for i, j in np.ndindex(int(side), int(side)):
        turn = Rotation.from_euler("z", rng.integers(4) * np.pi / 2).as_matrix()[:2, :2].T
        plan, stems = (
            (p[:, :2] - 5) @ turn + [10 * i + 5, 10 * j + 5] for p in (stand.points, feet)
        )
        records = laspy.create(point_format=0)
        records.header.scales = np.full(3, 0.001)
        records.x, records.y, records.z = *plan.T, heights + levels(plan, stems)
        records.write(Path(folder, f"{i}_{j}.laz"))
        np.savetxt(Path(folder, f".{i}_{j}.truth"), np.column_stack([stems, volumes]))


def watched(*command: str) -> tuple[float, float, float]:
    """Seconds by the clock, CPU seconds of all its processes, and the largest one's peak in GB."""
    start, parent, seconds, peak = time.perf_counter(), psutil.Popen(command), {}, 0
    while parent.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for process in (parent, *parent.children(recursive=True)):
                seconds[process.pid] = sum(process.cpu_times()[:2])
                peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
    return time.perf_counter() - start, sum(seconds.values()), peak / 1e9


def tiles(folder: str, *options: str) -> None:
    with TemporaryDirectory() as out:
        command = "-m", "skelight", "extract", folder, "--tiles", "--out", out, *options
        wall, cpu, peak = watched(sys.executable, *command)
        found = Skeleton.load(next(Path(out).glob("*.json"))).measure().summary_columns
    truth = np.vstack([np.loadtxt(file) for file in Path(folder).glob(".*.truth")])
    true, rows = matched_stems(truth[:, :2], np.column_stack([found["x"], found["y"]]), 0.5).T
    count = sum(laspy.open(file).header.point_count for file in Path(folder).glob("*.laz"))
    print(
        f"{count / 1e6:.1f} million points: {wall:.0f} s by the clock, {cpu:.0f} CPU s, "
        f"{peak:.2f} GB a process; {len(true)} of {len(truth)} trees and "
        f"{len(found['x']) - len(true)} false, "
        f"volumes off by {abs(found['volume'][rows] / truth[true, 2] - 1).mean():.1%}"
    )


if __name__ == "__main__":
    {"copies": copies, "write": write, "tiles": tiles}[sys.argv[1]](*sys.argv[2:])
