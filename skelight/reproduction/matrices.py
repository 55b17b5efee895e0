"""The kernel paper's Figures 3 to 8: Eq. 8 within and between five classes."""

from importlib import import_module
from pathlib import Path

import numpy as np

from skelight.geometry.preparation import Preprocessing, prepare
from skelight.kernel.complexes import Complex, one_skeleton
from skelight.kernel.densities import dissimilarities, geodesic_densities
from skelight.kernel.graph_features import in_unit_sphere
from skelight.reproduction.plan import Scale
from skelight.viz.heat_map import write_heat_map

_CLASSES, _EACH = ("airplane", "car", "person", "plant", "vase"), 10


def draw_matrices(kind: Complex, data: Path | None, out: Path, scale: Scale) -> dict[str, float]:
    """Writes `all.png` and a picture per class. Without data it takes a few generated solids."""
    names, classes, clouds = _shapes(data)
    graphs = (one_skeleton(in_unit_sphere(points), kind).links for points in clouds)
    matrix = dissimilarities(list(map(geodesic_densities, graphs)))
    write_heat_map(matrix, names, names, out / "all.png")
    for name in np.unique(classes) if data else ():
        own = np.flatnonzero(classes == name)
        listed = [names[n] for n in own]
        write_heat_map(matrix[np.ix_(own, own)], listed, listed, out / f"{name}.png")
    same, is_self = classes[:, None] == classes, np.eye(len(names), dtype=bool)
    nearest = np.where(is_self, np.inf, matrix).argmin(axis=1)
    return {
        "points": max(map(len, clouds)),
        "within": float(np.median(matrix[same & ~is_self])),
        "between": float(np.median(matrix[~same])),
        "nearest": float(np.mean(classes[nearest] == classes)),
    }


def _shapes(root: Path | None) -> tuple[list[str], np.ndarray, list[np.ndarray]]:
    modules = import_module("skelight.datamodules")
    if root is None:
        data = modules.GeneratedSolids(test=6, families=["tube", "plate"], points=256)
        items = data.find()["test"]
    else:
        data = modules.ModelNet40(root=str(root))
        listed = sorted(data.find()["test"], key=lambda item: item.id)
        items = [i for name in _CLASSES for i in [i for i in listed if i.category == name][:_EACH]]
    settings = Preprocessing(10_000 if root else 256, "random")
    clouds = [prepare(data.load(item).cloud, settings).points for item in items]
    return [item.id for item in items], np.array([item.category for item in items]), clouds
