"""A picture of a skeleton inside its cloud."""

import textwrap
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.leaves import SECTIONS
from skelight.core.marks import FORMAT
from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name
from skelight.runtime.file_names import printable
from skelight.viz import colours as palette
from skelight.viz.axes import standing_axes, viewing_axes
from skelight.viz.figures import figure_text
from skelight.viz.sample import sample_of
from skelight.viz.tubes import end_radii, thickest

_MOST_POINTS, _MOST_TUBES = 25_000, 20_000
_VIEWS = {"oblique": (35, 22), "front": (0, 0), "top": (0, 90)}
_HALF_CIRCLE = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 6))


def write_png(skeleton: SkeletonData, path: Path, cloud: Cloud | None, up: str) -> None:
    """Three views with scale bars, under any warnings."""
    from matplotlib.figure import Figure  # a bare Figure needs no screen and no global state
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    shown, unit = _coloured_points(skeleton, cloud) if cloud else None, unit_name(skeleton.unit)
    figure = Figure(
        figsize=(13, 6 if skeleton.up else 4.8), layout=ConstrainedLayoutEngine(h_pad=0.1)
    )
    for axes, (name, view) in zip(figure.subplots(1, len(_VIEWS)), _VIEWS.items(), strict=True):
        nodes = draw(axes, skeleton, shown, up, view)
        axes.set_title(name)
        _add_scale_bar(axes, unit)
    if skeleton.survey is None:
        figure.colorbar(nodes, ax=figure.axes, label=f"radius ({unit})", shrink=0.6)
    if skeleton.warnings:
        text = "\n".join(textwrap.fill(printable(line), 150) for line in skeleton.warnings)
        box = {"facecolor": "#fff4d6", "edgecolor": "#d99a00"}
        figure.suptitle(text, fontsize=10, bbox=box, parse_math=False)
    figure.savefig(path, dpi=110, metadata={"Software": FORMAT})


def thumbnail(skeleton: SkeletonData, up: str) -> bytes:
    """A small PNG of the skeleton alone."""
    from matplotlib.figure import Figure

    figure, png = Figure(figsize=(2, 2)), BytesIO()
    draw(figure.add_axes((0, 0, 1, 1)), skeleton, None, up)
    figure.savefig(png, dpi=120)
    return png.getvalue()


def draw(
    axes: Any,
    skeleton: SkeletonData,
    shown: tuple[np.ndarray, np.ndarray] | None,
    up: str,
    view: tuple[float, float] = _VIEWS["oblique"],
) -> Any:
    """Draw on matplotlib axes, seen from (heading, elevation) in degrees. Returns the nodes.

    `shown` are points (P, 3) and their colours (P, 3), as bytes.
    """
    from matplotlib.collections import LineCollection, PolyCollection

    camera, origin = viewing_axes(skeleton, up) @ _camera(view), skeleton.nodes.mean(axis=0)
    nodes, colours = (skeleton.nodes - origin) @ camera, palette.edge_colours(skeleton) / 255
    points, point_colours = shown or (np.empty((0, 3)), np.empty((0, 3)))
    _scatter(axes, (points - origin) @ camera, point_colours)
    ends = nodes[skeleton.edges, :2]
    if (survey := skeleton.survey) is None:
        sheets = list(nodes[skeleton.faces, :2])
        axes.add_collection(PolyCollection(sheets, color=palette.SHEET / 255, alpha=0.35, lw=0))
        axes.add_collection(
            LineCollection(list(ends), colors=colours, lw=2 if skeleton.body else 1)
        )
        return axes.scatter(*nodes.T[:2], s=12, c=skeleton.radii, vmin=0, linewidths=0, zorder=3)
    midribs, midrib_colours = (survey.midribs - origin) @ camera[:, :2], palette.MIDRIB / 255
    if survey.leaves is not None:
        midribs = (survey.leaves.segments - origin) @ camera[:, :2]
        numbers = survey.leaves.numbers.repeat(SECTIONS - 1)
        midrib_colours = palette.darker(palette.leaf_colours(numbers)) / 255
    axes.add_collection(LineCollection(list(midribs), colors=midrib_colours, lw=0.9))
    colours[survey.bridged], radii = palette.BRIDGE / 255, end_radii(skeleton)
    rows = thickest(radii, _MOST_TUBES)
    rows = rows[np.argsort(nodes[skeleton.edges[rows, 1], 2])]  # from the back to the front
    outlines = _outlines(ends[rows], radii[rows])
    axes.add_collection(PolyCollection(outlines, color=colours[rows], lw=0.3, zorder=2))
    return axes.scatter(*nodes[survey.roots].T[:2], s=14, c="k", marker="s", zorder=3)


def draw_cloud(axes: Any, points: np.ndarray, colours: np.ndarray, up: str) -> None:
    """Draw `points` (P, 3) alone, in `colours` (P, 3) of bytes."""
    _scatter(axes, points @ standing_axes(up) @ _camera(_VIEWS["oblique"]), colours // 2, size=7)


def _coloured_points(skeleton: SkeletonData, cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
    """Some points, each leaf in a colour of its own. Strays may lie far off, and are left out."""
    sample, survey = sample_of(skeleton, cloud, _MOST_POINTS), skeleton.survey
    labels = sample.of(survey.labels if survey else None, Label.WOOD)
    leaves = palette.leaf_colours(sample.of(survey.point_leaves if survey else None))
    colours = np.where((labels == Label.LEAF)[:, None], leaves, palette.label_colours(labels))
    return sample.points[labels != Label.STRAY], colours[labels != Label.STRAY]


def _outlines(ends: np.ndarray, radii: np.ndarray) -> Any:
    """(E, 12, 2) polygons around tubes with `ends` (E, 2, 2) and `radii` (E, 2), to scale."""
    centres = ends @ [1, 1j]
    outward = np.exp(1j * np.angle(centres - centres[:, ::-1]))
    corners = centres[..., None] + (radii * outward)[..., None] * _HALF_CIRCLE
    return np.stack([corners.real, corners.imag], axis=-1).reshape(-1, 2 * len(_HALF_CIRCLE), 2)


def _add_scale_bar(axes: Any, unit: str) -> None:
    """A bar of a round length, under the drawing."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    size = max(right - left, top - bottom)
    lengths = 10 ** np.floor(np.log10(size / 4)) * np.array([1, 2, 5])
    length, level = lengths[lengths <= size / 4].max(initial=lengths[0]), bottom - size / 50
    axes.plot([left, left + length], [level, level], "k", lw=1.5)
    axes.text(left, level - size / 80, f"{figure_text(length)} {unit}", va="top", fontsize=9)


def _scatter(axes: Any, positions: np.ndarray, colours: np.ndarray, size: float = 1.5) -> None:
    order = np.argsort(positions[:, 2])
    x, y = positions[order, :2].T
    axes.scatter(x, y, s=size, c=colours[order] / 255, alpha=0.6, linewidths=0)
    axes.set(aspect="equal")
    axes.axis("off")


def _camera(view: tuple[float, float]) -> np.ndarray:
    """(3, 3) whose columns point right and up in the picture, and out of it."""
    heading, elevation = np.radians(view)
    right = [np.cos(heading), np.sin(heading), 0]
    upward = [*(np.sin(elevation) * np.array([-right[1], right[0]])), np.cos(elevation)]
    return np.column_stack([right, upward, np.cross(right, upward)])
