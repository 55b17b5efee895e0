"""The paper's Figures 3 to 8, Eq. 8 within and between five classes: `SCRIPT MODELNET40 FOLDER`."""

import sys
from pathlib import Path
from typing import get_args

import numpy as np
from skelight.datamodules import ModelNet40
from timing import header, row

from skelight.geometry.preparation import Preprocessing, prepare
from skelight.io.heat_map import write_heat_map
from skelight.kernel.complexes import Complex, one_skeleton
from skelight.kernel.densities import dissimilarities, geodesic_densities

CLASSES, EACH = ("airplane", "car", "person", "plant", "vase"), 10

if __name__ == "__main__":
    data, out = ModelNet40(root=sys.argv[1]), Path(sys.argv[2])
    listed = data.find()["test"]
    items = [
        i
        for name in CLASSES
        for i in sorted((i for i in listed if i.category == name), key=lambda i: i.id)[:EACH]
    ]
    clouds = [
        prepare(data.load(item).cloud, Preprocessing(10_000, "random")).points for item in items
    ]
    clouds = [
        (p - p.mean(axis=0)) / np.linalg.norm(p - p.mean(axis=0), axis=1).max() for p in clouds
    ]
    names, classes = [item.id for item in items], np.array([item.category for item in items])
    same = (classes[:, None] == classes) & ~np.eye(len(items), dtype=bool)
    header(
        f"complex, {len(clouds[0]):,} points",
        "median within a class",
        "between",
        "nearest is of the class",
    )
    for kind in get_args(Complex):
        matrix = dissimilarities([geodesic_densities(one_skeleton(p, kind).links) for p in clouds])
        write_heat_map(matrix, names, names, out / f"{kind}.png")
        for name in CLASSES:
            own = np.flatnonzero(classes == name)
            write_heat_map(
                matrix[np.ix_(own, own)], *2 * [[names[n] for n in own]], out / f"{kind}-{name}.png"
            )
        nearest = (matrix + np.diag(np.full(len(items), np.inf))).argmin(axis=1)
        medians = (np.median(matrix[pairs]) for pairs in (same, classes[:, None] != classes))
        row(
            kind,
            *(f"{value:.2f}" for value in medians),
            f"{100 * np.mean(classes[nearest] == classes):.0f} %",
        )
