"""Time and peak memory of `extract` on large scans. Each is measured in a process of its own."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import header, measured, row

from skelight.synthetic.example import potted_plant
from skelight.synthetic.surfaces import sample_tubes
from skelight.synthetic.tube_families import build_tube_model

COUNTS = (20_000, 200_000, 2_000_000)
IN_PYTHON = """
import sys, time, numpy, skelight
points = numpy.load(sys.argv[1])
skelight.extract(points[:5000])
start = time.perf_counter()
skeleton = skelight.extract(points)
print(f"{time.perf_counter() - start:.2f}", sum(o["branches"] for o in skeleton.measure().summary))
"""


def stand(trees, family):
    """Trees on a grid, which share the points."""

    def scan(rng, count):
        models = [
            build_tube_model(np.random.default_rng([4, n]), family, True) for n in range(trees)
        ]
        side = round(trees**0.5)
        points = np.vstack(
            [
                sample_tubes(rng, model.tubes, 3 * count // (2 * trees)).points
                + [1.6 * (n % side), 1.6 * (n // side), 0]
                for n, model in enumerate(models)
            ]
        )
        return points + rng.normal(0, 0.0003, points.shape)

    return scan


SCENES = {
    "a tree": stand(1, "tree"),
    "a potted plant": lambda rng, count: potted_plant(rng, 3 * count // 2),
    "36 trees": stand(36, "tree"),
    "36 trees in leaf": stand(36, "leafy_tree"),
}


def write_scan(name, count, file):
    points = SCENES[name](np.random.default_rng(4), count)
    np.save(file, np.random.default_rng(0).permutation(points)[:count])


if __name__ == "__main__":
    header("scan", "points", "branches", "Python, s", "command line, s", "its peak, MB")
    # A child's peak starts at its parent's, so the scans are made elsewhere.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
        file = Path(folder, "scan.npy")
        for name in SCENES:
            for count in COUNTS:
                pool.submit(write_scan, name, count, file).result()
                inside, branches = measured("-c", IN_PYTHON, file)[0].split()
                _, time, peak = measured("-m", "skelight", "extract", file, "--out", folder)
                row(name, f"{count:,}", branches, inside, f"{time:.1f}", f"{peak:.0f}")
