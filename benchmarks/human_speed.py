"""`extract --kind human` on one core, through Python and the command line."""

from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
import trimesh
from extraction import command
from timing import header, row, seconds

import skelight
from skelight.synthetic.people import body_scans as scans
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose

if __name__ == "__main__":
    torch.set_num_threads(1)
    rng = np.random.default_rng(3)
    bank = make_body_bank(rng, 10)
    header("what", "s")
    for condition in scans.CONDITIONS:
        clouds = [
            scans.scoring_scan(rng, bank, n, None, condition, 20_000).points for n in range(10)
        ]
        times = [seconds(partial(skelight.extract, cloud, "human"), 3) for cloud in clouds]
        row(
            f"Python, 10 {condition} clouds: median, slowest",
            f"{median(times):.3f}, {max(times):.3f}",
        )
    person = Person(bank, 0)
    posed = person.posed(random_pose(rng, *person.t_posed(), np.empty(0)), np.zeros(2))
    mesh = trimesh.Trimesh(posed.vertices, posed.faces, process=False)
    with TemporaryDirectory() as folder:
        for _ in range(3):
            mesh.export(file := Path(folder, "person.ply"))
            cloud, size = skelight.read(file), f"{len(mesh.vertices):,} vertices"
            row(f"Python, {size}", f"{seconds(partial(skelight.extract, cloud, 'human'), 3):.2f}")
            words = "--kind=human", "--format=glb,bvh", "--out", folder, "--force"
            call = partial(command, "-m", "skelight", "extract", file, *words)
            row(f"command line with a rig, {size}", f"{seconds(call, 1):.1f}")
            mesh = mesh.subdivide().subdivide()
