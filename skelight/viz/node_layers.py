"""The layers of a person's joints and bones, and of a medial mesh's spheres, edges and sheets."""

import numpy as np

from skelight.bodies import joints as tree
from skelight.bodies.parts import NO_PART
from skelight.core.labels import Label
from skelight.core.skeleton_data import SkeletonData
from skelight.core.units import unit_name
from skelight.viz import colours as palette
from skelight.viz.figures import heading_of
from skelight.viz.layers import Key, SceneLayer, Shape, by_radius, key_of, scale_key, size_of
from skelight.viz.sample import Sample

_JOINT_RADIUS, _BONE_RADIUS = 0.015, 0.006  # as drawn, in body heights
_NODE_RADIUS = 0.006  # as drawn, of the skeleton's size
_GREY = palette.label_colours(np.array(Label.WOOD))
#: The layer of the points that are on a person.
BODY_POINTS = "Scan"


def body_layers(
    skeleton: SkeletonData, sample: Sample | None
) -> tuple[list[SceneLayer], dict[str, Key]]:
    """The layers of people, and the key of each way to colour them."""
    assert skeleton.body is not None
    numbers, height = np.arange(len(skeleton.nodes)), tree.height(skeleton.nodes[: tree.JOINTS])
    colours = {
        "side": palette.joint_colours(numbers),
        "confidence": palette.on_scale(skeleton.body.confidences),
    }
    keys = {
        "side": key_of(palette.SIDE_COLOURS, "trunk", "their left", "their right"),
        "confidence": scale_key(np.linspace(0, 1, 5), heading_of("confidence", "")),
    }

    def layer(name: str, nodes: np.ndarray, radius: float) -> SceneLayer:
        joints = nodes.reshape(len(nodes), -1)[:, -1]
        own = {way: values[joints] for way, values in colours.items()}
        drawn = skeleton.nodes[nodes], own, np.full(nodes.shape, radius * height)
        shape: Shape = "spheres" if nodes.ndim == 1 else "tubes"
        return SceneLayer(name, shape, *drawn, rows={"joints": joints}, table="joints", nodes=nodes)

    layers = [layer("Joints", numbers, _JOINT_RADIUS), layer("Bones", skeleton.edges, _BONE_RADIUS)]
    if sample is not None:
        parts = sample.of(skeleton.body.labels, 0)
        points = SceneLayer("", "points", sample.points, {"side": _GREY}, opacity=_opacity(sample))
        if skeleton.body.labels is not None:
            points.colours["body part"], keys["body part"] = palette.body_colours(parts), []
        around = points.subset("Surroundings", parts == NO_PART)
        around.colours, around.framed = {"side": palette.PALE}, False
        layers += [points.subset(BODY_POINTS, parts != NO_PART), around]
    return layers, keys


def medial_layers(
    skeleton: SkeletonData, sample: Sample | None
) -> tuple[list[SceneLayer], dict[str, Key]]:
    """The layers of a medial mesh, and the key of each way to colour them."""
    numbers, kinds = np.arange(len(skeleton.nodes)), np.array([palette.CURVE, palette.SHEET])
    radius, radius_key = by_radius(skeleton.radii, heading_of("radius", unit_name(skeleton.unit)))
    keys = {"curve or sheet": key_of(kinds, "on a curve", "in a sheet"), "radius": radius_key}
    colours = {"curve or sheet": kinds[1 * np.isin(numbers, skeleton.faces)], "radius": radius}
    nodes, edges, rows = skeleton.nodes, skeleton.edges, {"nodes": numbers}
    marker = _NODE_RADIUS * (size_of(nodes) or skeleton.radii.max())
    edge_colours = {"curve or sheet": palette.edge_colours(skeleton), "radius": radius[edges[:, 1]]}
    markers, wires = np.full(len(nodes), marker), np.full(edges.shape, marker / 3)
    layers = [
        SceneLayer("Nodes", "spheres", nodes, colours, markers, rows=rows, table="nodes"),
        SceneLayer("Edges", "tubes", nodes[edges], edge_colours, wires),
        SceneLayer("Spheres", "spheres", nodes, colours, skeleton.radii, rows=rows, opacity=0.25),
    ]
    if len(faces := skeleton.faces):
        sheet_colours = {"curve or sheet": palette.SHEET, "radius": radius}
        layers.append(
            SceneLayer("Sheets", "triangles", nodes, sheet_colours, faces=faces, opacity=0.7)
        )
    if sample is not None:
        layers.append(
            SceneLayer("Scan", "points", sample.points, {"": _GREY}, opacity=_opacity(sample))
        )
    return layers, keys


def _opacity(sample: Sample) -> float:
    """The skeleton lies inside the points, and has to show through them."""
    return float(np.clip(8_000 / len(sample.points), 0.12, 0.6))
