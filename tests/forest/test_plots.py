"""Whole trees and plots, against the truth of a generated stand."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import skelight
from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.options import ExtractOptions
from skelight.errors import SkelightError
from skelight.forest.method import extract_trees
from skelight.forest.plot import find_stems
from skelight.forest.recognition import Form, View
from skelight.forest.settings import ForestSettings
from skelight.metrics.forest import coverages, tree_errors, wood_iou
from skelight.synthetic.curve_scans import scoring_scan
from skelight.synthetic.example import potted_plant, stool
from skelight.synthetic.forest import generate_stand, ground_level


def trees_of(points, **options):
    return extract_trees(Cloud(points), ExtractOptions(**options))


def column(skeleton, name):
    return skeleton.measure().summary_columns[name]


@pytest.fixture(scope="module")
def lone(stand):
    """The points of the tree with the fewest."""
    return stand.points[stand.point_trees == np.bincount(stand.point_trees + 1)[1:].argmin()]


@pytest.fixture(scope="module")
def bare():
    return generate_stand(3, count=2, in_leaf=False, degrees=0.25)


def test_every_tree_of_a_leafy_plot_is_measured(stand, plot):
    errors = tree_errors(stand.inventory, plot)
    assert len(errors["diameter"]) == len(plot.survey.roots) == 4
    assert abs(errors["diameter"]).max() < 0.005
    assert abs(errors["trunk_volume"]).max() < 0.05
    assert abs(errors["volume"]).max() < 0.12
    assert np.median(abs(errors["height"])) < 0.3
    assert coverages(stand.point_trees, plot.survey.point_objects).mean() > 0.78
    assert column(plot, "diameter_height").tolist() == [1.3] * 4  # unasked, as the unit is known
    assert plot.warnings == []


def test_ground_and_shrubs_are_set_aside_and_no_branch_runs_along_them(stand, plot):
    labels, objects = plot.survey.labels, plot.survey.point_objects
    assert (labels[stand.labels == Label.GROUND] == Label.GROUND).mean() > 0.98
    assert (objects[stand.labels == Label.STRAY] < 0).mean() > 0.85
    assert (labels[stand.labels == Label.LEAF] == Label.WOOD).mean() < 0.1
    heights = plot.nodes[:, 2] - ground_level(plot.nodes[:, :2], 0.2)
    assert abs(heights[plot.survey.roots]).max() < 0.05
    tables = plot.measure()
    on_limb = tables.branches_columns["order"][plot.survey.branches] > 0
    assert heights[plot.edges[on_limb, 1]].min() > 0.3
    has_branch = plot.survey.point_branches >= 0
    assert (has_branch == (labels == Label.WOOD)).all()
    owners = tables.branches_columns["object"][plot.survey.point_branches[has_branch]]
    assert (owners == objects[has_branch]).all()


def test_trunks_go_to_the_top_and_unseen_radii_are_marked(plot):
    taper = plot.inventory().taper
    for tree in plot.measure().summary:
        heights = [row["height"] for row in taper if row["object"] == tree["object"]]
        assert heights[0] == 0
        assert heights[-1] > 0.9 * tree["height"]
        assert 0 < tree["inferred_share"] < 0.3
    stand = plot.stand
    assert ((stand.seen == 0) == stand.inferred).all()
    assert np.median(stand.residuals[~stand.inferred]) == pytest.approx(0.003, abs=0.0015)


def test_a_bare_plot_needs_no_option_and_has_no_foliage(bare):
    skeleton = skelight.extract(bare.points)
    errors = tree_errors(bare.inventory, skeleton)
    assert len(errors["volume"]) == len(skeleton.survey.roots) == 2
    assert abs(errors["volume"]).max() < 0.1
    assert wood_iou(bare.labels, skeleton.survey.labels) > 0.9


def test_unit_offset_heading_order_and_up_do_not_matter(lone):
    first = trees_of(lone)
    turned = Rotation.from_euler("z", 0.7).apply(lone)
    moved = np.random.default_rng(0).permutation(1000 * turned + [5e8, -4e8, 2e6])
    second = trees_of(moved[:, [1, 2, 0]], up="y")
    assert column(second, "volume") / 1e9 == pytest.approx(column(first, "volume"), rel=0.01)
    assert column(second, "height") / 1e3 == pytest.approx(column(first, "height"))
    assert column(second, "y") / 1e3 - 2e3 == pytest.approx(column(first, "z"))


def test_copies_without_ground_each_give_the_lone_tree(lone):
    alone = trees_of(lone)
    copies = trees_of(np.vstack([lone + [12 * n, 0, 2 * n] for n in range(2)]))
    for name in ("volume", "length"):
        assert column(copies, name) == pytest.approx([column(alone, name)[0]] * 2, rel=0.05)
    assert copies.inventory().plot[0]["area"] is None


def test_a_plot_that_lies_on_its_side_is_set_upright(stand):
    skeleton = trees_of(stand.points[::6, [1, 2, 0]])
    assert (skeleton.up, len(skeleton.survey.roots)) == ("y", 4)


def test_only_the_trees_that_the_edge_cuts_are_marked(stand, plot):
    assert not plot.stand.at_edge.any()
    edge = max(tree.foot[0] for tree in stand.trees) + 0.5
    skeleton = trees_of(stand.points[stand.points[:, 0] < edge][::5])
    x = column(skeleton, "x")
    assert skeleton.stand.at_edge[[x.argmax(), x.argmin()]].tolist() == [True, False]


def test_stems_that_were_cut_off_below_their_crowns_are_a_plot(stand):
    heights = stand.points[:, 2] - ground_level(stand.points[:, :2], 0.2)
    skeleton = trees_of(stand.points[heights < 3][::3], diameter_at=1.3)
    expected = sorted(tree.diameter for tree in stand.trees)
    assert sorted(column(skeleton, "diameter")) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(2))
def test_a_slender_stem_with_few_points_is_found(seed):
    rng = np.random.default_rng(seed)
    turns, levels = rng.uniform(0, [2 * np.pi, 20], (5000, 2)).T
    stem = np.column_stack([0.07 * np.cos(turns), 0.07 * np.sin(turns), levels])
    crown = rng.normal([0, 0, 21], 0.7, (3000, 3))
    skeleton = trees_of(
        np.vstack([stem + rng.normal(0, 0.005, stem.shape), crown]), diameter_at=1.3
    )
    assert column(skeleton, "diameter") == pytest.approx([0.14], abs=0.01)


def test_a_bare_tree_is_left_to_the_network_unless_it_is_called_one(bare):
    points = bare.points[bare.point_trees == 1]
    assert trees_of(points, tree=True) is not None
    assert trees_of(points, tree=True, root=(0, 0, 0)) is None
    assert extract_trees(Cloud(points), ExtractOptions(tree=True), only_plots=True) is None


def test_strays_neither_raise_a_tree_nor_give_it_wood(lone):
    low, high = lone.min(axis=0) - [1, 1, 0], lone.max(axis=0) + [1, 1, 2]
    strays = np.random.default_rng(0).uniform(low, high, (150, 3))
    clean, dirty = trees_of(lone), trees_of(np.vstack([lone, strays]))
    assert column(dirty, "height") == pytest.approx(column(clean, "height"), abs=0.6)
    assert column(dirty, "volume") == pytest.approx(column(clean, "volume"), rel=0.06)


def test_a_trunk_whose_top_is_unscanned_does_not_run_on_along_a_twig(bare):
    tree, points = bare.trees[1], bare.points[bare.point_trees == 1]
    trunk = tree.cones[: tree.trunk_cones, 0]
    axis = np.column_stack([np.interp(points[:, 2], trunk[:, 2], trunk[:, k]) for k in (0, 1)])
    is_core = np.linalg.norm(points[:, :2] - axis, axis=1) < 0.5
    skeleton = trees_of(points[~is_core | (points[:, 2] < trunk[-1, 2] - 3)], tree=True)
    x, y, z = skeleton.nodes[skeleton.edges[skeleton.survey.branches == 0, 1]].T
    asides = np.hypot(*(a - np.interp(z, trunk[:, 2], trunk[:, k]) for k, a in enumerate((x, y))))
    assert asides[z < trunk[-1, 2] - 2.5].max() < 0.2


def test_a_mesh_of_stems_on_the_ground_is_a_plot():
    rng, parts = np.random.default_rng(0), [trimesh.creation.box([6, 6, 0.001])]
    for foot, radius in zip([(-2, -2), (2, -1), (0, 2)], (0.1, 0.15, 0.2), strict=True):
        stem = trimesh.creation.cylinder(radius, segment=[[*foot, 0], [*foot, 2.2]], sections=12)
        parts.append(stem.subdivide().subdivide())
    mesh = trimesh.util.concatenate(parts)
    vertices = mesh.vertices + rng.normal(0, 0.003, mesh.vertices.shape)
    skeleton = extract_trees(Cloud(vertices, mesh.faces, unit="m"), ExtractOptions())
    assert column(skeleton, "diameter") == pytest.approx([0.4, 0.3, 0.2], abs=0.015)
    assert skeleton.survey.point_objects[:8].tolist() == [-1] * 8
    assert len(skeleton.survey.labels) == len(vertices)


def test_a_stalk_with_flat_blades_is_no_tree():
    rng = np.random.default_rng(0)
    turns, levels = rng.uniform(0, [2 * np.pi, 2], (12_000, 2)).T
    parts = [np.column_stack([0.016 * np.cos(turns), 0.011 * np.sin(turns), levels])]
    parts[0] += rng.normal(0, 0.002, parts[0].shape)
    for n in range(14):
        along, across = rng.uniform([0, -0.02], [0.6, 0.02], (2500, 2)).T
        blade = np.column_stack([along, across, 0.5 + 0.1 * n + 1.5 * along - 2 * along**2])
        parts.append(Rotation.from_euler("z", 2.4 * n).apply(blade))
    view = View(
        "z", Form(0.1, 0.7, 0.1), find_stems(np.vstack(parts), ForestSettings())
    )  # as maize
    assert view.form.is_twiggy and view.sure_stems == 1
    assert not view.is_tree(asked=True)


def test_other_things_are_not_trees():
    rng = np.random.default_rng(0)
    scans = [potted_plant(rng, 20_000), stool().surface(rng, 10_000).points]
    scans += [scoring_scan(rng, f, "clean", 5000).samples.points for f in ("ladder", "pipes")]
    line = np.linspace(0, 1, 500)[:, None]
    scans += [
        rng.random((3000, 3)),
        np.indices((9, 9, 9)).reshape(3, -1).T,
        rng.random((500, 3)) * [1, 1, 0],
        line * [0, 0, 1],
        0 * line + [1, 1, 1],
    ]
    assert [trees_of(points, tree=True) for points in scans] == [None] * len(scans)


def test_las_classes_set_points_aside_and_a_canopy_without_stems_is_refused(stand):
    classes = np.where(stand.point_trees == 0, 7, 1)[::6]
    cloud = Cloud(stand.points[::6], attributes={"classification": classes})
    survey = extract_trees(cloud, ExtractOptions()).survey
    assert len(survey.roots) == 3
    assert (survey.labels[classes == 7] == Label.STRAY).all()
    from_above = stand.points[stand.labels != Label.WOOD][::8]
    with pytest.raises(SkelightError, match="no stem"):
        trees_of(from_above)
