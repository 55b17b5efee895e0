"""A self-contained web page of a skeleton in its cloud, on plotly.js."""

from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.skeleton_data import SkeletonData
from skelight.measurements.curves import Measurements
from skelight.measurements.summary import summary_rows
from skelight.viz.markup import document, figure_text, table
from skelight.viz.picture import shown_points, viewing_axes
from skelight.viz.tubes import SIDES, edge_parts, label_colours, part_colours, tube_mesh

MOST_POINTS = 100_000
_MOST_TUBES = 15_000  # the thickest edges
_MOST_MARKERS = 20_000
_BRANCH_HOVER = ("branch", "order", "parent", "length", "radius", "angle", "volume")
# plotly hovers on what is nearest, even if that has nothing to say, so a cloud hides its nodes.
_HOVER_THROUGH = """
const view = document.getElementById("view");
function unblock() {
  const scene = view._fullLayout.scene._scene.glplot;
  for (const drawn of scene.objects)
    if (drawn._trace.data.hoverinfo === "skip") drawn.drawPick = null;
  scene.update();
}
unblock();
view.on("plotly_afterplot", unblock);
"""


def write_html(skeleton: SkeletonData, path: Path, cloud: Cloud | None, up: str) -> None:
    path.write_text(page(skeleton, cloud, up), encoding="utf-8", errors="replace")


def page(skeleton: SkeletonData, cloud: Cloud | None, up: str) -> str:
    import plotly.graph_objects as go

    # WebGL works in float32, so map coordinates are shown about the skeleton's middle.
    origin = (skeleton.nodes.min(axis=0) + skeleton.nodes.max(axis=0)) / 2
    turn = viewing_axes(skeleton, up)  # the viewer orbits about its own Z

    def placed(points: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip("xyz", ((points - origin) @ turn).T.astype(np.float32), strict=True))

    traces = [*_cloud_traces(skeleton, cloud, placed), *_skeleton_traces(skeleton, placed)]
    hidden = {"visible": False}
    layout = {
        "template": None,
        "margin": dict.fromkeys("lrtb", 0),
        "legend": {"x": 0.01, "y": 0.9, "itemsizing": "constant", "title": {"text": "Show"}},
        "scene": {
            "aspectmode": "data",
            "dragmode": "turntable",
            "camera": {"eye": _eye(traces)},
            **{f"{axis}axis": hidden | {"showspikes": False} for axis in "xyz"},
        },
        "updatemenus": _colour_menu(skeleton, traces),
    }
    config = {
        "displaylogo": False,
        "responsive": True,
        "modeBarButtons": [["toImage", "resetCameraLastSave3d"]],
    }
    figure = go.Figure(traces, layout)
    view = figure.to_html(config, post_script=_HOVER_THROUGH, full_html=False, div_id="view")
    title = str(skeleton.provenance.get("source", {}).get("name", "Skeleton"))
    return document(title, f'<main class="view">{view}</main>{table(summary_rows(skeleton))}')


def _cloud_traces(skeleton: SkeletonData, cloud: Cloud | None, placed: Any) -> list[dict[str, Any]]:
    if cloud is None:
        return []
    points, labels = shown_points(skeleton, cloud, MOST_POINTS)
    opacity = float(np.clip(6000 / len(points), 0.12, 0.6))  # the skeleton has to show through
    names = {
        Label.WOOD: "cloud",
        Label.LEAF: "leaves",
        Label.GROUND: "ground",
        Label.STRAY: "strays",
    }
    return [
        {
            "type": "scatter3d",
            "name": name,
            "mode": "markers",
            "marker": {
                "size": 1,
                "opacity": opacity,
                "color": _css(label_colours(np.array(label))),
            },
            "hoverinfo": "skip",
            "visible": "legendonly" if label == Label.STRAY else True,
            **placed(points[labels == label]),
        }
        for label, name in names.items()
        if (labels == label).any()
    ]


def _skeleton_traces(skeleton: SkeletonData, placed: Any) -> list[dict[str, Any]]:
    def lines(name: str, segments: np.ndarray, style: dict[str, Any]) -> dict[str, Any]:
        gaps = np.full((len(segments), 1, 3), np.nan)
        path = placed(np.concatenate([segments, gaps], axis=1).reshape(-1, 3))
        return {
            "type": "scatter3d",
            "mode": "lines",
            "name": name,
            "line": style,
            "hoverinfo": "skip",
            **path,
        }

    def mesh(name: str, vertices: np.ndarray, faces: np.ndarray, **style: Any) -> dict[str, Any]:
        corners = dict(zip("ijk", faces.T.astype(np.uint32), strict=True))
        shared = {"type": "mesh3d", "showlegend": True, "showscale": False, "hoverinfo": "skip"}
        return shared | {"name": name, **placed(vertices), **corners, **style}

    colours, scale = _colourings(skeleton)["part"]
    segments, traces = skeleton.nodes[skeleton.edges], []
    if len(segments):
        style = {"color": np.repeat(colours, 3), "colorscale": scale, "cmin": 0, "cmax": 1}
        traces.append(lines("skeleton", segments, style | {"width": 5}))
        thick = _thickest(skeleton)
        shading = {
            "intensity": np.repeat(colours[thick], 2 * SIDES),
            "colorscale": scale,
            "cmin": 0,
            "cmax": 1,
        }
        traces.append(mesh("radii", *tube_mesh(skeleton, thick), visible="legendonly", **shading))
    if len(skeleton.faces):
        traces.append(mesh("sheets", skeleton.nodes, skeleton.faces, color="#f2a33c", opacity=0.6))
    if survey := skeleton.survey:
        for name, extra, colour in (
            ("midribs", survey.midribs, "#1b7837"),
            ("bridged", segments[survey.bridged], "#000"),
        ):
            traces += [lines(name, extra, {"color": colour, "width": 3})] if len(extra) else []
    return [*traces, _hover_trace(skeleton, placed)]


def _hover_trace(skeleton: SkeletonData, placed: Any) -> dict[str, Any]:
    """Small markers that name what is under the pointer."""
    places, texts = skeleton.nodes, []
    if skeleton.survey is not None and (branches := Measurements(skeleton).branches):
        each = [
            "<br>".join(f"{k} {figure_text(row[k])}" for k in _BRANCH_HOVER if row[k] is not None)
            for row in branches
        ]
        rows = np.linspace(
            0, len(skeleton.edges) - 1, min(len(skeleton.edges), _MOST_MARKERS)
        ).astype(int)
        places, texts = (
            places[skeleton.edges[rows, 1]],
            [each[b] for b in skeleton.survey.branches[rows]],
        )
    else:
        names = skeleton.names or [f"node {node}" for node in range(len(places))]
        # plotly reads tags in its text, and decodes these three entities.
        texts = [
            f"{escape(n, quote=False)}<br>radius {figure_text(r)}"
            for n, r in zip(names, skeleton.radii.tolist(), strict=True)
        ]
    # A curve's nodes are so close together that they would hide its colours.
    marker = {"size": 3, "color": "#333", "opacity": 0.01 if skeleton.survey else 1}
    return {
        "type": "scatter3d",
        "mode": "markers",
        "name": "nodes",
        "marker": marker,
        "showlegend": skeleton.survey is None,
        "text": texts,
        "hoverinfo": "text",
        **placed(places),
    }


def _colourings(skeleton: SkeletonData) -> dict[str, tuple[np.ndarray, Any]]:
    """Per way to colour, a value in [0, 1] per edge and the colour scale that reads it."""

    def classes(parts: np.ndarray) -> tuple[np.ndarray, Any]:
        colours, values = np.unique(
            part_colours(np.append(parts, [0, 1])), axis=0, return_inverse=True
        )
        stops = np.linspace(0, 1, len(colours))
        return stops[values.ravel()[:-2]].astype(np.float32), list(
            zip(stops.tolist(), map(_css, colours), strict=True)
        )

    ways = {"part": classes(edge_parts(skeleton))}
    if skeleton.survey is not None:
        orders = np.array([row["order"] for row in Measurements(skeleton).branches] + [-1])
        ways["order"] = classes(orders[skeleton.survey.branches])
    radii = skeleton.radii[skeleton.edges].min(axis=1)
    return ways | {
        "radius": (np.sqrt(radii / radii.max(initial=1e-300)).astype(np.float32), "Viridis")
    }


def _colour_menu(skeleton: SkeletonData, traces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if len(skeleton.edges) == 0:
        return []
    names, thick, buttons = [trace["name"] for trace in traces], _thickest(skeleton), []
    for way, (values, scale) in _colourings(skeleton).items():
        change = {
            "line.color": [np.repeat(values, 3), None],
            "line.colorscale": [scale, None],
            "intensity": [None, np.repeat(values[thick], 2 * SIDES)],
            "colorscale": [None, scale],
        }
        label = f"Colour by {'branch' if way == 'part' and skeleton.survey else way}"
        targets = [names.index("skeleton"), names.index("radii")]
        buttons.append({"label": label, "method": "restyle", "args": [change, targets]})
    return [
        {
            "type": "buttons",
            "direction": "right",
            "buttons": buttons,
            "x": 0.01,
            "y": 0.99,
            "xanchor": "left",
        }
    ]


def _eye(traces: list[dict[str, Any]]) -> dict[str, float]:
    """Far enough to see it all. plotly scales a scene by the geometric mean of its sides."""
    shown = [trace for trace in traces if trace.get("visible", True) is True]
    sides = np.array(
        [np.nanmax(v := np.concatenate([t[a] for t in shown])) - np.nanmin(v) for a in "xyz"]
    )
    sides = np.where(sides > 0, sides, 1).astype(float)
    distance = 1.25 * np.linalg.norm(sides) / sides.prod() ** (1 / 3)
    return dict(zip("xyz", (distance * np.array([0.55, -0.78, 0.3])).tolist(), strict=True))


def _thickest(skeleton: SkeletonData) -> np.ndarray:
    return np.argsort(-skeleton.radii[skeleton.edges].min(axis=1), kind="stable")[:_MOST_TUBES]


def _css(colour: np.ndarray) -> str:
    return "#" + bytes(colour).hex()
