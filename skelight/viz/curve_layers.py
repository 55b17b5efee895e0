"""The layers of a curve skeleton: its tubes, and its scan's points by what they are."""

from dataclasses import replace

import numpy as np

from skelight.core.labels import Label
from skelight.core.leaves import SECTIONS, Leaves
from skelight.core.skeleton_data import SkeletonData
from skelight.core.survey import NO_BRANCH, Survey
from skelight.core.units import unit_name
from skelight.geometry.tube_distances import nearest_tubes
from skelight.measurements.curves import Measurements
from skelight.viz import colours as palette
from skelight.viz.figures import heading_of
from skelight.viz.layers import Key, SceneLayer, by_radius, key_of, scale_key
from skelight.viz.part_tables import object_noun
from skelight.viz.sample import Sample, is_unexplained
from skelight.viz.tubes import end_radii, thickest

_PARTS = "branch and leaf"
_MIDRIB_RADIUS, _ROOT_RADIUS = 0.015, 0.008  # as drawn: of a leaf's width, of an object's height
_RESIDUAL_QUANTILE = 0.95  # where the scale ends


def curve_layers(
    skeleton: SkeletonData, sample: Sample | None, most_tubes: int
) -> tuple[list[SceneLayer], dict[str, Key]]:
    """The layers, and the key of each way to colour them."""
    survey, measured = skeleton.survey, Measurements(skeleton)
    assert survey is not None
    branches, unit, noun = (
        measured.branches_columns,
        unit_name(skeleton.unit),
        object_noun(skeleton),
    )
    ends, radii = skeleton.nodes[skeleton.edges], end_radii(skeleton)
    shown = thickest(radii, most_tubes)
    shown = shown[survey.branches[shown] != NO_BRANCH]
    own, keys = survey.branches[shown], dict[str, Key]({_PARTS: [], "label": []})
    colours = {_PARTS: palette.branch_colours(branches["parent"])[own], "label": palette.TRUNK}
    if len(survey.roots) > 1:
        colours[noun], keys[noun] = (
            palette.darker(palette.leaf_colours(branches["object"][own])),
            [],
        )
        keys = {noun: []} | keys if skeleton.stand else keys  # the first is shown first
    colours["order"] = palette.RISING[branches["order"][own].clip(max=4)]
    keys["order"] = key_of(palette.RISING, "trunk", "order 1", "order 2", "order 3", "4 and above")
    colours["radius"], keys["radius"] = by_radius(
        radii[shown].mean(axis=1), heading_of("radius", unit)
    )
    if skeleton.stand is not None:
        evidence = np.array([palette.CURVE, palette.SHEET])
        colours["evidence"] = evidence[1 * skeleton.stand.inferred[skeleton.edges[shown, 1]]]
        keys["evidence"] = key_of(evidence, "radius fitted to points", "radius inferred")
    rows = {"branches": own, "objects": branches["object"][own]}
    tubes = SceneLayer("", "tubes", ends[shown], colours, radii[shown], rows=rows, table="branches")
    is_bridged = survey.bridged[shown]
    layers = [
        tubes.subset("Tubes", ~is_bridged),
        replace(tubes.subset("Bridged gaps", is_bridged), colours={_PARTS: palette.BRIDGE}),
        _midribs(survey),
        _roots(skeleton),
    ]
    if sample is None:
        del keys["label"]
        return layers, keys
    wood, *others = _point_layers(survey, sample, noun)
    keys["label"] = key_of(
        np.array([wood.colours["label"], others[0].colours["label"]]), "wood", "leaf"
    )
    if len(wood.positions) and len(ends):
        residuals = nearest_tubes(wood.positions, ends, radii)[1]
        most = np.quantile(np.abs(residuals), _RESIDUAL_QUANTILE) + 1e-300
        wood.colours["residual"] = palette.on_scale(0.5 + residuals / most / 2, palette.DIVERGING)
        layers[0].colours["residual"] = palette.PALE
        heading = heading_of("residual", unit)
        keys["residual"] = scale_key(np.linspace(-most, most, 5), heading, palette.DIVERGING)
    return [*layers, wood, *others], keys


def _point_layers(survey: Survey, sample: Sample, noun: str) -> list[SceneLayer]:
    labels, objects = sample.of(survey.labels, Label.WOOD), sample.of(survey.point_objects)
    branches, numbers = sample.of(survey.point_branches), sample.of(survey.point_leaves)
    has_labels = survey.labels is not None and len(survey.labels) == sample.scanned
    is_missed = is_unexplained(labels, branches) & has_labels
    rows = {"branches": branches, "objects": objects, "leaves": _leaf_rows(survey.leaves, numbers)}
    points = SceneLayer(
        "", "points", sample.points, {noun: palette.leaf_colours(objects)}, rows=rows
    )
    wood = points.subset(
        "Wood points" if has_labels else "Scan", (labels == Label.WOOD) & ~is_missed
    )
    leaf = points.subset("Leaf points", labels == Label.LEAF)
    grey, green, sand, _ = palette.label_colours(np.arange(len(Label)))
    wood.colours = {_PARTS: grey, "label": palette.BARK} | wood.colours
    leaf.colours = {"label": green, _PARTS: palette.leaf_colours(numbers[labels == Label.LEAF])} | (
        leaf.colours
    )
    wood.width, leaf.is_surface = 1.1, True
    leaf.table = None if survey.leaves is None else "leaves"
    ground = SceneLayer("Ground", "points", sample.points[labels == Label.GROUND], {_PARTS: sand})
    missed = SceneLayer("Unexplained points", "points", sample.points[is_missed], {}, width=2.5)
    missed.colours, missed.framed = {_PARTS: palette.UNEXPLAINED}, False
    return [wood, leaf, replace(ground, framed=False), missed]


def _leaf_rows(leaves: Leaves | None, numbers: np.ndarray) -> np.ndarray:
    """(P,) the rows of the table of leaves that have these numbers, or -1."""
    known = (leaves or Leaves.none()).numbers
    rows = np.full(max(numbers.max(initial=0), known.max(initial=0)) + 2, -1)
    rows[known] = np.arange(len(known))
    return rows[numbers]


def _midribs(survey: Survey) -> SceneLayer:
    segments = survey.midribs if survey.leaves is None else survey.leaves.segments
    layer = SceneLayer("Midribs", "tubes", segments, {"label": palette.MIDRIB})
    if (leaves := survey.leaves) is not None:
        rows = np.repeat(np.arange(len(leaves.numbers)), SECTIONS - 1)
        layer.colours[_PARTS] = palette.darker(palette.leaf_colours(leaves.numbers[rows]))
        layer.radii = _MIDRIB_RADIUS * leaves.widths.max(axis=1)[rows].repeat(2).reshape(-1, 2)
        layer.rows, layer.table = {"leaves": rows, "objects": leaves.objects[rows]}, "leaves"
    return layer


def _roots(skeleton: SkeletonData) -> SceneLayer:
    assert skeleton.survey is not None
    roots, rows = skeleton.survey.roots, {"objects": np.arange(len(skeleton.survey.roots))}
    sizes = np.linalg.norm(skeleton.survey.tops - skeleton.nodes[roots], axis=1)
    radii = np.maximum(1.1 * skeleton.radii[roots], _ROOT_RADIUS * sizes)
    spheres = skeleton.nodes[roots], {_PARTS: palette.ROOT}, radii
    return SceneLayer("Roots", "spheres", *spheres, rows=rows, table="objects")
