"""Colours, figures, samples and pictures."""

import numpy as np
import pytest
from matplotlib.colors import rgb_to_hsv
from matplotlib.figure import Figure
from pytest import approx

from skelight import Skeleton
from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.viz.colours import branch_colours, leaf_colours
from skelight.viz.figures import heading_of
from skelight.viz.picture import draw
from skelight.viz.sample import sample_of
from skelight.viz.scene import Detail, scene_of
from tests.support.garden import STRAYS, garden

PLANTS, POINTS = garden()


def test_no_branch_has_its_parents_hue_and_colours_do_not_repeat():
    parents = np.random.default_rng(0).integers(0, np.arange(300).clip(1))
    parents[0] = -1
    colours = branch_colours(parents)[:-1]
    hues = rgb_to_hsv(colours / 255)[:, 0]
    assert np.abs((hues - hues[parents] + 0.5) % 1 - 0.5)[1:].min() > 0.1
    for own in (colours[:100], leaf_colours(np.arange(100))):
        assert len(np.unique(own, axis=0)) == 100


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [
        ("unexplained_share", 4.137e-05, "0.00414 %"),
        ("insertion_angle", 41.26, "41.3°"),
        ("leaf_area", 123456.7, "123457 mm²"),
        ("volume", 0.012345, "0.01235 mm³"),
        ("base_x", 500000.25, "500000 mm"),
        ("base_node", 12, "12"),
    ],
)
def test_a_figure_has_its_unit(column, value, text):
    assert heading_of(column, "mm").text(value) == text


def test_thinning_keeps_the_unexplained_points_and_the_thickest_tubes():
    sample = sample_of(PLANTS, Cloud(POINTS), 200)
    assert (sample.of(PLANTS.survey.labels) == Label.STRAY).sum() == STRAYS
    scene = scene_of(PLANTS, Cloud(POINTS), "z", Detail(points=200, tubes=36))
    assert set(scene.layers[0].rows["branches"]) == {0, 4} and "36 of 82 tubes" in scene.note


def test_a_picture_has_stems_of_their_true_thickness():
    axes = Figure().subplots()
    draw(axes, PLANTS, None, "z", (0, 0))
    outlines = [path.vertices for path in axes.collections[2].get_paths()]
    trunks = [np.ptp(outline, axis=0) for outline in outlines if np.ptp(outline[:, 0]) < 0.041]
    assert sorted({round(width, 4) for width, _ in trunks}) == approx([0.014, 0.04])


@pytest.mark.parametrize("suffix", [".png", ".html"])
def test_every_stored_kind_and_a_lone_node_can_be_drawn(suffix, tmp_path, request):
    stored = sorted((request.config.rootpath / "tests/stored").glob("skeleton-0.4*.json"))
    for skeleton in (*map(Skeleton.load, stored), Skeleton([[1, 2, 3]], [0.5])):
        skeleton.save(path := tmp_path / f"{skeleton.kind}{suffix}", Cloud(skeleton.nodes + 0.01))
        assert path.stat().st_size > 10_000
