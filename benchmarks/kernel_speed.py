"""The paper's features beside GUDHI with NetworkX, on one core; and `skelight compare` on all."""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import torch
from timing import header, row, seconds

from skelight.kernel.communities import community_matrix
from skelight.synthetic.families import FAMILIES

sys.path.append(str(Path(__file__).parents[1]))
import kernel_twin


def compare(folder: str, *words: str) -> str:
    start, command = perf_counter(), [sys.executable, "-m", "skelight", "compare", *words]
    subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"XDG_CACHE_HOME": f"{folder}/cache"},
        check=True,
        capture_output=True,
    )
    return f"{perf_counter() - start:.1f} s"


if __name__ == "__main__":
    torch.set_num_threads(1)
    rng = np.random.default_rng(2)
    dense = [make(rng).surface(rng, 30_000).points for make in FAMILIES.values()]
    dense = [(p - p.mean(axis=0)) / np.linalg.norm(p - p.mean(axis=0), axis=1).max() for p in dense]
    ours, theirs = (
        seconds(lambda way=way: [way(points[:1024]) for points in dense], 3) / len(dense)
        for way in (community_matrix, kernel_twin.community_matrix)
    )
    header("what", "time")
    row("the paper's matrix for 1,024 points", f"{1000 * ours:.1f} ms")
    row("the same with GUDHI and NetworkX", f"{1000 * theirs:.0f} ms, {theirs / ours:.1f} times")
    with TemporaryDirectory() as folder:
        Path(folder, "shapes").mkdir()
        for n in range(1000):
            np.save(Path(folder, f"shapes/{n}.npy"), rng.choice(dense[n % len(dense)], 10_000))
        np.save(Path(folder, "new.npy"), dense[0][:10_000])
        row("compare, 1,000 clouds of 10,000 points", compare(folder, "shapes"))
        row(
            "its peak memory",
            f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB",
        )
        row(
            "compare, one new cloud against those",
            compare(folder, "new.npy", "--against", "shapes"),
        )
