"""A picture of a skeleton inside its cloud."""

from pathlib import Path
from typing import Any

import numpy as np

from skelight.cloud import Cloud
from skelight.io.skeleton_json import FORMAT
from skelight.skeleton import Skeleton

_SHOWN_POINTS = 6000
_VIEWS = {"oblique": (35, 22), "front": (0, 0), "top": (0, 90)}


def write_png(skeleton: Skeleton, path: Path, cloud: Cloud | None, up: str) -> None:
    from matplotlib.figure import Figure  # a bare Figure needs no screen and no global state

    points = None if cloud is None else _shown_points(cloud)
    figure = Figure(figsize=(13, 4.8), layout="constrained")
    for axes, (name, view) in zip(figure.subplots(1, len(_VIEWS)), _VIEWS.items(), strict=True):
        nodes = draw(axes, skeleton, points, up, view)
        axes.set_title(name)
    figure.colorbar(nodes, ax=figure.axes, label="radius", shrink=0.6)
    figure.savefig(path, dpi=110, metadata={"Software": FORMAT})


def draw(
    axes: Any,
    skeleton: Skeleton,
    points: np.ndarray | None,
    up: str,
    view: tuple[float, float] = _VIEWS["oblique"],
) -> Any:
    """Draw on matplotlib axes, seen from (heading, elevation) in degrees. Returns the nodes."""
    from matplotlib.collections import LineCollection, PolyCollection

    heading, elevation = np.radians(view)
    right = [np.cos(heading), np.sin(heading), 0]
    upward = [*(np.sin(elevation) * np.array([-right[1], right[0]])), np.cos(elevation)]
    camera = np.roll(np.column_stack([right, upward]), "xyz".index(up) + 1, axis=0)
    origin = skeleton.nodes.mean(axis=0)
    nodes = (skeleton.nodes - origin) @ camera
    if points is not None:
        axes.scatter(*((points - origin) @ camera).T, s=2, c="0.6", alpha=0.6, linewidths=0)
    axes.add_collection(
        PolyCollection(list(nodes[skeleton.faces]), color="#f2a33c", alpha=0.35, lw=0)
    )
    axes.add_collection(LineCollection(list(nodes[skeleton.edges]), color="#b3261e", lw=0.9))
    axes.set(aspect="equal")
    axes.axis("off")
    return axes.scatter(*nodes.T, s=12, c=skeleton.radii, vmin=0, linewidths=0, zorder=3)


def _shown_points(cloud: Cloud) -> np.ndarray:
    if cloud.faces is not None:
        from skelight.geometry.sampling import sample_surface

        return sample_surface(cloud.points, cloud.faces, _SHOWN_POINTS)
    count = min(len(cloud.points), _SHOWN_POINTS)
    return cloud.points[np.random.default_rng(0).choice(len(cloud.points), count, replace=False)]
