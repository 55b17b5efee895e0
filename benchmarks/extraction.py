"""`extract --kind medial` on one core, through Python and the command line; and start-up times."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from timing import header, row, seconds

import skelight
from skelight.synthetic.example import potted_plant, stool
from skelight.synthetic.families import FAMILIES


def command(*words: object) -> None:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run(
        [sys.executable, *map(str, words)], check=True, capture_output=True, env=environment
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    rng = np.random.default_rng(1)
    solids = [make(rng) for make in FAMILIES.values() for _ in range(3)]
    clouds = [solid.surface(rng, 2000).points[:2000] for solid in solids]
    times = [seconds(partial(skelight.extract, cloud, "medial"), 3) for cloud in clouds]
    header("what", "s")
    row(f"Python, {len(times)} solids of 2,000 points: median", f"{median(times):.3f}")
    row("the slowest of them", f"{max(times):.3f}")
    row("skelight --help", f"{seconds(partial(command, '-m', 'skelight', '--help')):.2f}")
    row("importing torch alone", f"{seconds(partial(command, '-c', 'import torch'), 3):.2f}")
    with TemporaryDirectory() as folder:
        np.save(small := Path(folder, "plant.npy"), potted_plant(rng, 5000))
        extract = partial(command, "-m", "skelight", "extract", "--out", folder, "--force")
        row(
            "command line, the curves of a small plant",
            f"{seconds(partial(extract, small), 5):.2f}",
        )
        for count in (2_000, 200_000, 5_000_000):
            points, file = stool().surface(rng, count).points[:count], Path(folder, "stool.npy")
            np.save(file, points)
            call = partial(extract, file, "--kind=medial")
            inside = seconds(partial(skelight.extract, points, "medial"), 3)
            row(f"Python, {count:,} points", f"{inside:.2f}")
            row(f"command line, {count:,} points", f"{seconds(call, 3):.2f}")
