"""`skelight.read` beside the library that would otherwise read each format."""

import gc
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import laspy
import numpy as np
import trimesh
from timing import header, row

import skelight

POINTS = 500_000


def write_las(points, path):
    las = laspy.LasData(laspy.LasHeader(point_format=3))
    las.header.scales = [1e-4] * 3
    las.xyz = points
    las.write(path)


def cases(folder):
    points = np.random.default_rng(0).normal(size=(POINTS, 3))
    mesh, cloud = trimesh.creation.icosphere(7), trimesh.PointCloud(points)
    load = partial(trimesh.load, process=False)
    for name, write, library, read in [
        ("cloud.xyz", partial(np.savetxt, X=points, fmt="%.5f"), "NumPy", np.loadtxt),
        (
            "cloud.csv",
            partial(np.savetxt, X=points, fmt="%.5f", delimiter=",", header="x,y,z", comments=""),
            "NumPy",
            partial(np.loadtxt, delimiter=",", skiprows=1),
        ),
        ("cloud.npy", partial(np.save, arr=points), "NumPy", np.load),
        ("cloud.las", partial(write_las, points), "laspy", lambda path: laspy.read(path).xyz),
        ("cloud.laz", partial(write_las, points), "laspy", lambda path: laspy.read(path).xyz),
        ("cloud.ply", cloud.export, "trimesh", load),
        ("text cloud.ply", partial(cloud.export, encoding="ascii"), "trimesh", load),
        ("text mesh.ply", partial(mesh.export, encoding="ascii"), "trimesh", load),
        *((f"mesh.{s}", mesh.export, "trimesh", load) for s in ("ply", "off", "obj", "stl", "glb")),
    ]:
        write(folder / name)
        yield folder / name, library, read


def cpu_seconds(read, path):
    gc.collect()  # trimesh's objects hold cycles
    start = process_time()
    read(path)
    return process_time() - start


if __name__ == "__main__":
    header("file", "library", "its ms", "our ms", "ratio")
    with TemporaryDirectory() as folder:
        for path, library, read in cases(Path(folder)):
            # In turns, so that both meet the same state of the allocator.
            turns = [[cpu_seconds(f, path) for f in (read, skelight.read)] for _ in range(5)]
            theirs, ours = np.median(turns, axis=0)
            row(
                path.name,
                library,
                f"{1e3 * theirs:.1f}",
                f"{1e3 * ours:.1f}",
                f"{ours / theirs:.2f}",
            )
