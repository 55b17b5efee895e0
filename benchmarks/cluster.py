"""`extract` on a batch: two workers against one, locally and on Dask, and the cost of a task.

It needs two idle cores. The cluster listens on loopback only.
"""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from time import perf_counter, process_time

import numpy as np
from timing import header, row

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.support.clusters import loopback_cluster

EMPTY_TASKS = 1000
POINTS = 10_000  # about the mean of public crop scans


@dataclass(frozen=True)
class Timing:
    """Seconds of the whole command, of its own process's CPU, and between two results."""

    whole: float
    cpu: float
    per_scan: float


def write_scans(folder: Path, count: int, real: Path | None) -> None:
    """Evenly chosen files of a folder, repeated if need be; or else generated plants."""
    from skelight.io.folders import find_clouds
    from skelight.synthetic.example import potted_plant

    folder.mkdir()
    if real is None:
        for seed in range(count):
            plant = potted_plant(np.random.default_rng(seed), POINTS)
            np.savetxt(folder / f"{seed}.xyz", plant, "%.5f")
        return
    files = find_clouds(real)
    for number, file in zip(range(count), cycle(files[:: max(1, len(files) // count)])):
        shutil.copyfile(file, folder / f"{number}{file.suffix}")


def timed(inputs: list[Path], *where: str) -> Timing:
    """Run the command into a new folder, with one thread in each process."""
    out = mkdtemp(dir=inputs[0].parent.parent)
    command = [sys.executable, "-u", "-m", "skelight", "extract", *inputs, "--out", out, *where]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    start = perf_counter()
    with subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, **pipes) as process:
        lines = [(perf_counter(), line) for line in process.stdout]
        usage = os.wait4(process.pid, 0)[2]
    assert f"{len(inputs)} files:" in lines[-1][1], lines[-1][1]
    # The first results also paid for loading weights and kernels.
    times = [time for time, line in lines[:-1] if "warning:" not in line][3:]
    per_scan = float(np.diff(times).mean()) if len(times) > 1 else np.nan
    return Timing(perf_counter() - start, usage.ru_utime + usage.ru_stime, per_scan)


def compare_workers(scans: list[Path], empty: list[Path]) -> None:
    found = {("local", jobs): timed(scans, "--jobs", str(jobs)) for jobs in (1, 2)}
    with loopback_cluster(scans[0].parent.parent, 1) as cluster:
        where = ("--scheduler", cluster.scheduler_address)
        for workers in (1, 2):
            cluster.scale(workers)
            cluster.wait_for_workers(workers)
            timed(scans[:4], *where)  # a cluster's workers outlive a command
            found["Dask", workers] = timed(scans, *where)
        few, start = timed(empty[:2], *where), process_time()
        many, scheduler = timed(empty, *where), process_time() - start
    header(f"{len(scans)} scans", "workers", "whole command, s", "ms a scan", "against one worker")
    for (name, workers), own in found.items():
        gain = found[name, 1].per_scan / own.per_scan
        row(name, workers, f"{own.whole:.1f}", f"{1000 * own.per_scan:.0f}", f"{gain:.2f}")
    header("CPU for one task on Dask", "ms", "workers that it can keep busy with such scans")
    for name, seconds in (("the command", many.cpu - few.cpu), ("the scheduler", scheduler)):
        each = seconds / len(empty)
        row(name, f"{1000 * each:.2f}", f"{found['Dask', 1].per_scan / each:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=Path, metavar="DIR", help="default: generated plants")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--once", action="store_true", help="only time the default command")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        write_scans(folder := Path(name, "scans"), options.count, options.scans)
        scans = sorted(folder.iterdir())
        if options.once:
            print(f"{len(scans)} scans in {timed(scans).whole:.0f} s")
        else:
            Path(name, "empty").mkdir()
            empty = [Path(name, "empty", f"{number}.xyz") for number in range(EMPTY_TASKS)]
            for file in empty:
                file.touch()
            compare_workers(scans, empty)
