"""Beside PyTLidar and 3DFin, by CPU time: `python benchmarks/forest_peers.py VENV [trees|plots]`.

VENV has both peers. They run with their default settings, on one thread.
"""

import csv
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
from forest_accuracy import DATA, TEST_SEEDS, solved

from skelight.io import read
from skelight.metrics.forest import matched_stems
from skelight.synthetic.forest import generate_stand

PEERS = Path(sys.argv[1]).absolute()
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1", "MPLBACKEND": "agg"}


def run(*command: object) -> tuple[str, float]:
    """What a command prints, and its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    words = list(map(str, command))
    done = subprocess.run(words, env=ONE_THREAD, capture_output=True, text=True, check=True)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def trees(folder: Path) -> None:
    """Trees that are cut out already, since PyTLidar takes no plot. Both tools are warm."""
    scans = {name: (read(DATA / "trees" / name).points, None) for name in ("rtwig.txt", "voxr.asc")}
    for name, in_leaf in (("generated, bare", False), ("generated, in leaf", True)):
        stand = generate_stand(TEST_SEEDS[0], in_leaf=in_leaf, degrees=0.15)
        scans[name] = stand.points[stand.point_trees == 0], stand.trees[0].volumes.sum()
    files = [folder / f"{number}.npy" for number in range(len(scans))]
    for file, (points, _) in zip(files, scans.values(), strict=True):
        np.save(file, points)
    lines = run(PEERS / "bin/python", Path(__file__).with_name("forest_pytlidar.py"), *files)[0]
    solved(scans["voxr.asc"][0])
    for (name, (points, truth)), line in zip(scans.items(), lines.splitlines(), strict=True):
        start = time.process_time()
        volume = solved(points).measure().summary[0]["volume"]
        seconds, peer = time.process_time() - start, json.loads(line)
        errors = (
            f"{volume / truth - 1:+.0%} and {peer['volume'] / truth - 1:+.0%}" if truth else "?"
        )
        print(
            f"{name}, {len(points)} points: {seconds:.2f} s, PyTLidar {peer['seconds']:.1f} s; "
            f"volumes {volume:.3g} and {peer['volume']:.3g}, off by {errors}"
        )


def plots(folder: Path) -> None:
    """Whole commands, from a LAZ file to tables."""
    stand = generate_stand(TEST_SEEDS[0])
    records = laspy.create(point_format=6)
    records.header.scales = np.full(3, 0.001)
    records.x, records.y, records.z = stand.points.T
    records.write(folder / "generated.laz")
    settings = next(PEERS.glob("lib/*/site-packages/three_d_fin/3DFinconfig.ini"))
    for file in (DATA / "plots/treeiso_pines.laz", folder / "generated.laz"):
        ours = ("-m", "skelight", "extract", file, "--diameter-at", 1.3, "--out", folder / "ours")
        theirs = ("cli", file, folder, settings, "--normalize", "--export_txt")
        seconds = run(sys.executable, *ours)[1], run(PEERS / "bin/3DFin", *theirs)[1]
        with (folder / "ours" / f"{file.stem}.summary.csv").open() as table:
            rows = [
                [row[key] or 0 for key in ("diameter", "x", "y")] for row in csv.DictReader(table)
            ]
        found = {
            "skelight": np.array(rows, float),
            "3DFin": np.loadtxt(folder / f"{file.stem}_dbh_and_heights.txt", ndmin=2)[:, 1:],
        }
        for (tool, stems), spent in zip(found.items(), seconds, strict=True):
            line = f"{file.stem}, {tool}: {spent:.1f} s, {len(stems)} stems"
            stems = stems[stems[:, 0] > 0]
            line += f", {len(stems)} diameters"
            if file.parent == folder:
                feet = np.array([tree.foot[:2] for tree in stand.trees])
                pairs = matched_stems(feet, stems[:, 1:], 0.5)
                errors = [stems[n, 0] - stand.trees[true].diameter for true, n in pairs]
                line += f", {len(pairs)} of 9 true, off by {1000 * np.abs(errors).mean():.1f} mm"
            print(line)


if __name__ == "__main__":
    for part in sys.argv[2:] or ("trees", "plots"):
        with TemporaryDirectory() as scratch:
            {"trees": trees, "plots": plots}[part](Path(scratch))
