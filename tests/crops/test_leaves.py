"""Leafy plants whose every measure has a closed form, and which the generator did not make."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import skelight
from skelight.core.labels import Label
from skelight.measurements.blades import fit_blade
from skelight.measurements.canopy import canopies_of
from skelight.metrics.leaves import matched_leaves, mean_coverage
from tests.support.known import box


@pytest.fixture(scope="module")
def skeleton(plant):
    return skelight.extract(plant.points)


def column(rows, name):
    return [row[name] for row in rows]


def test_each_leaf_is_found_and_numbered_from_the_foot_up(plant, skeleton):
    survey = skeleton.survey
    assert (np.maximum(survey.point_leaves, 0) == plant.organs).mean() > 0.97
    assert ((survey.labels == Label.LEAF) == (survey.point_leaves > 0)).all()
    assert (survey.point_objects == 0).all() and skeleton.warnings == []


def test_the_leaf_table_matches_the_closed_forms(plant, skeleton):
    rows, truth = skeleton.measure().leaves, plant.blades
    assert [(row["object"], row["leaf"], row["branch"]) for row in rows] == [
        (0, number, 0) for number in (1, 2, 3, 4)
    ]
    for name, share in {"length": 0.08, "area": 0.05, "width": 0.05}.items():
        assert column(rows, name) == pytest.approx([getattr(b, name) for b in truth], rel=share)
    for name in ("inclination", "azimuth"):
        assert column(rows, name) == pytest.approx([getattr(b, name) for b in truth], abs=3)
    chords = [blade.angle + blade.bend / 8 for blade in truth]
    assert column(rows, "insertion_angle") == pytest.approx(chords, abs=4)
    assert column(rows, "insertion_height") == pytest.approx([b.height for b in truth], abs=0.012)
    assert column(rows, "internode_length") == pytest.approx([None, 0.1, 0.12, 0.1], abs=0.012)
    assert column(rows, "divergence_angle") == pytest.approx([None, 150, 120, 140], abs=3)


def test_the_summary_has_the_plants_traits(plant, skeleton):
    (row,) = skeleton.measure().summary
    expected = {"leaves": 4, "branches": 1, "height": plant.height, "stem_diameter": 0.016}
    expected |= {"stem_length": plant.stem_length, "leaf_area": sum(b.area for b in plant.blades)}
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=0.04)


def test_the_leaves_survive_the_json_file(skeleton, tmp_path):
    skeleton.save(tmp_path / "plant.json")
    again, before = skelight.Skeleton.load(tmp_path / "plant.json").measure(), skeleton.measure()
    assert (again.leaves, again.summary) == (before.leaves, before.summary)


@pytest.mark.parametrize(("up", "degrees"), [("z", 37), ("y", 200), ("x", 0)])
def test_heading_and_up_change_nothing(plant, skeleton, up, degrees):
    turned = Rotation.from_euler("z", degrees, degrees=True).apply(plant.points)
    found = skelight.extract(np.roll(turned, "xyz".index(up) + 1, axis=1)).measure()
    (row,), (before,) = found.summary, skeleton.measure().summary
    assert row["up"] == up and row | {"up": 0} == pytest.approx(before | {"up": 0}, rel=0.01)
    azimuths = (np.array(column(skeleton.measure().leaves, "azimuth")) + degrees) % 360
    assert column(found.leaves, "azimuth") == pytest.approx(azimuths, abs=0.1)


def test_a_plant_upside_down_is_doubted(plant):
    assert "along -z" in skelight.extract(plant.points * [1, -1, -1]).warnings[0]


def test_gaps_in_stem_and_leaf_leave_one_plant(plant):
    across_leaf = (plant.organs == 3) & (np.abs(np.hypot(*plant.points.T[:2]) - 0.15) < 0.012)
    kept = ~across_leaf & ((plant.organs > 0) | (np.abs(plant.points[:, 2] - 0.28) > 0.02))
    (row,) = skelight.extract(plant.points[kept]).measure().summary
    assert row["leaves"] == 4 and row["height"] == pytest.approx(plant.height, rel=0.02)


def test_a_leaf_that_hangs_below_the_foot_is_no_root(grow):
    plant = grow()
    blade = plant.blades[0]
    blade.length, blade.bend, blade.azimuth = 0.5, 160, 230
    points = np.vstack([plant.points, blade.points(np.random.default_rng(0), 80_000)])
    skeleton = skelight.extract(points)
    assert points[:, 2].min() < -0.1 and np.linalg.norm(skeleton.nodes[0]) < 0.01
    assert skeleton.survey.ground == 0 and len(skeleton.survey.roots) == 1


def test_plants_on_a_tray_are_told_apart_where_their_leaves_touch(plant):
    tray = box([0.4, 0.25, 0.05], 12_000) + [0.13, 0, -0.05]
    skeleton = skelight.extract(np.vstack([plant.points, plant.points + [0.27, -0.02, 0], tray]))
    areas = column(skeleton.measure().summary, "leaf_area")
    assert areas == pytest.approx(2 * [sum(blade.area for blade in plant.blades)], rel=0.2)
    first, second, rest = np.split(
        skeleton.survey.point_objects, np.array([1, 2]) * len(plant.points)
    )
    assert abs(first.mean() - second.mean()) > 0.9 and (rest == -1).mean() > 0.97


@given(seed=st.integers(0, 10**6), curl=st.floats(0.01, 1), slenderness=st.floats(1.5, 15))
def test_a_curled_blade_is_measured_as_if_flattened(seed, curl, slenderness):
    """An ellipse 2 wide, rolled around a cylinder along its length."""
    rng = np.random.default_rng(seed)
    radii, angles = np.sqrt(rng.random(4000)), rng.uniform(0, 2 * np.pi, 4000)
    x, y = slenderness * radii * np.cos(angles), radii * np.sin(angles)
    points = np.column_stack([x, np.sin(curl * y) / curl, (1 - np.cos(curl * y)) / curl])
    midrib, widths = fit_blade(Rotation.random(rng=rng).apply(points), np.hypot(x + slenderness, y))
    steps = np.linalg.norm(np.diff(midrib, axis=0), axis=1)
    assert steps.sum() == pytest.approx(2 * slenderness, rel=0.03)
    assert steps @ (widths[1:] + widths[:-1]) / 2 == pytest.approx(np.pi * slenderness, rel=0.03)
    assert widths.max() == pytest.approx(2, rel=0.06)


def test_a_canopy_of_two_level_squares():
    square = np.random.default_rng(0).random((4000, 3)) * [1, 1, 0]
    found = canopies_of([np.vstack([square[:2000], square[2000:] + [2, 0, 1]])])
    figures = [found.widths[0], found.projected_areas[0], found.hull_volumes[0]]
    assert figures == pytest.approx([10**0.5, 2, 1], rel=0.05)


def test_leaf_scores_match_closed_forms():
    found, true = np.array([5, 5, 5, 5, -1, 7, -1]), np.array([1, 1, 1, 2, 2, -1, -1])
    assert mean_coverage(found, true) == pytest.approx((3 / 4 + 1 / 5) / 2)
    assert matched_leaves(found, true) == {1: 5, 2: None}
