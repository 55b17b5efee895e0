"""A picture of a skeleton inside its cloud."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from skelight.bodies.joints import body_axes
from skelight.bodies.rotations import frame_along
from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.viz.tubes import edge_parts, label_colours, part_colours

_SHOWN_POINTS = 15_000
_VIEWS = {"oblique": (35, 22), "front": (0, 0), "top": (0, 90)}


def write_png(skeleton: SkeletonData, path: Path, cloud: Cloud | None, up: str) -> None:
    from matplotlib.figure import Figure  # a bare Figure needs no screen and no global state

    shown = None
    if cloud is not None:
        points, labels = shown_points(skeleton, cloud, _SHOWN_POINTS)
        shown = points[labels != Label.STRAY], label_colours(labels[labels != Label.STRAY])
    figure = Figure(figsize=(13, 6 if skeleton.up else 4.8), layout="constrained")
    for axes, (name, view) in zip(figure.subplots(1, len(_VIEWS)), _VIEWS.items(), strict=True):
        nodes = draw(axes, skeleton, shown, up, view)
        axes.set_title(name)
    if skeleton.survey is None:
        figure.colorbar(nodes, ax=figure.axes, label="radius", shrink=0.6)
    figure.savefig(path, dpi=110, metadata={"Software": FORMAT})


def thumbnail(skeleton: SkeletonData, up: str) -> bytes:
    """A small PNG of the skeleton alone."""
    from matplotlib.figure import Figure

    figure, png = Figure(figsize=(3, 3)), BytesIO()
    draw(figure.add_axes((0, 0, 1, 1)), skeleton, None, up)
    figure.savefig(png, dpi=80)
    return png.getvalue()


def draw(
    axes: Any,
    skeleton: SkeletonData,
    shown: tuple[np.ndarray, np.ndarray] | None,
    up: str,
    view: tuple[float, float] = _VIEWS["oblique"],
) -> Any:
    """Draw on matplotlib axes, seen from (heading, elevation) in degrees. Returns the nodes.

    `shown` are points and their colours, as bytes.
    """
    from matplotlib.collections import LineCollection, PolyCollection

    camera, origin = viewing_axes(skeleton, up) @ _camera(view), skeleton.nodes.mean(axis=0)
    nodes = (skeleton.nodes - origin) @ camera
    points, colours = shown or (np.empty((0, 3)), np.empty((0, 3)))
    _scatter(axes, (points - origin) @ camera, colours)
    if (survey := skeleton.survey) is None:
        sheets = PolyCollection(list(nodes[skeleton.faces]), color="#f2a33c", alpha=0.35, lw=0)
        axes.add_collection(sheets)
        axes.add_collection(LineCollection(list(nodes[skeleton.edges]), color="#b3261e", lw=0.9))
        return axes.scatter(*nodes.T, s=12, c=skeleton.radii, vmin=0, linewidths=0, zorder=3)
    midribs = (survey.midribs - origin) @ camera
    axes.add_collection(LineCollection(list(midribs), color="#1b7837", lw=0.7))
    widths = 0.6 + 2 * skeleton.radii[skeleton.edges].min(axis=1) / skeleton.radii.max()
    colours = np.where(survey.bridged[:, None], 0, part_colours(edge_parts(skeleton)) / 255)
    edges = list(nodes[skeleton.edges])
    axes.add_collection(LineCollection(edges, colors=colours, lw=widths, capstyle="round"))
    return axes.scatter(*nodes[survey.roots].T, s=25, c="k", marker="s", zorder=3)


def draw_cloud(axes: Any, points: np.ndarray, colours: np.ndarray, up: str) -> None:
    _scatter(axes, points @ _upright(up) @ _camera(_VIEWS["oblique"]), colours // 2, size=7)


def _scatter(axes: Any, places: np.ndarray, colours: np.ndarray, size: float = 1.5) -> None:
    axes.scatter(*places.T, s=size, c=colours / 255, alpha=0.45, linewidths=0)
    axes.set(aspect="equal")
    axes.axis("off")


def _camera(view: tuple[float, float]) -> np.ndarray:
    heading, elevation = np.radians(view)
    right = [np.cos(heading), np.sin(heading), 0]
    upward = [*(np.sin(elevation) * np.array([-right[1], right[0]])), np.cos(elevation)]
    return np.column_stack([right, upward])


def _upright(up: str) -> np.ndarray:
    axes = np.roll(np.eye(3), "xyz".index(up[-1]) + 1, axis=0)
    return axes * [1, -1, -1] if up[0] == "-" else axes


def viewing_axes(skeleton: SkeletonData, up: str) -> np.ndarray:
    """(3, 3) whose columns point right, away and up. A person faces the viewer."""
    axes = _upright(up)
    if skeleton.body is None:
        return axes
    return frame_along(axes[:, 2], body_axes(skeleton.nodes)[:, 0])[:, [0, 2, 1]] * [1, -1, 1]


def shown_points(skeleton: SkeletonData, cloud: Cloud, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A fair sample of the cloud or of the mesh's surface, and its labels if they are known."""
    if cloud.faces is not None:
        from skelight.geometry.mesh_sampling import sample_surface

        return sample_surface(cloud.points, cloud.faces, most), np.zeros(most, np.uint8)
    count = len(cloud.points)
    rows = np.random.default_rng(0).choice(count, min(count, most), replace=False)
    labels = skeleton.survey.labels if skeleton.survey else None
    known = labels is not None and len(labels) == count
    return cloud.points[rows], labels[rows] if labels is not None and known else np.zeros(
        len(rows), np.uint8
    )
