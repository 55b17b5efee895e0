"""`classify` on files: raw meshes of known classes, and things of no class. `SCRIPT DATA`."""

import sys
from pathlib import Path
from time import process_time

import numpy as np
from timing import header, row

import skelight
from skelight.classifier.model import UNKNOWN
from skelight.geometry.up import to_y_up
from skelight.synthetic.families import FAMILIES

OF_NO_CLASS = (
    "files/trimesh_Duck.glb",
    "files/trimesh_teapot.stl",
    "files/trimesh_quadknot.obj",
    "files/trimesh_ballA.off",
    "files/trimesh_multibody.stl",
    "files/pcl_bunny.pcd",
    "files/happly_platonic_shelf.ply",
    "files/pcldata_samp24-utm.pcd",
    "files/pdal_autzen-utm.pcd",
    "files/laspy_simple.las",
    "shapes/horse_v1987.off",
    "shapes/fertility_4n.off",
    "motion/creatures/fox.glb",
    "motion/creatures/kaiju.glb",
)
# The other families look like doors, boxes, bowls or plants.
GENERATED = ("tube", "rod", "bulk", "assembly")

if __name__ == "__main__":
    data, rng = Path(sys.argv[1]), np.random.default_rng(0)
    files = sorted(data.glob("modelnet_off/*/*/*.off"))[::2]
    meshes = [skelight.read(file) for file in files]
    turned = [skelight.Cloud(mesh.points @ to_y_up("z"), mesh.faces) for mesh in meshes]
    skelight.classify(meshes[0])
    header(f"{len(files)} raw training meshes", "first answer is right", "median CPU time")
    for name, forms, up in (("Z up, told", meshes, "z"), ("Y up, not told", turned, None)):
        right, times = [], []
        for file, mesh in zip(files, forms, strict=True):
            start = process_time()
            right.append(skelight.classify(mesh, up)[0][0] == file.parents[1].name)
            times.append(process_time() - start)
        row(name, f"{100 * np.mean(right):.0f} %", f"{np.median(times):.3f} s")

    header("of no class", "first answer")
    for name in OF_NO_CLASS:
        row(name, skelight.classify(data / name)[0][0])
    sets = {"noise in a cube": [rng.random((5000, 3)) for _ in range(5)]} | {
        f"generated {family}": [FAMILIES[family](rng).surface(rng, 2000).points for _ in range(15)]
        for family in GENERATED
    }
    for name, clouds in sets.items():
        unknowns = sum(skelight.classify(cloud)[0][0] == UNKNOWN for cloud in clouds)
        row(name, f"{UNKNOWN} for {unknowns} of {len(clouds)}")
