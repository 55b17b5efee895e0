"""Each step of the forest method against a closed form or a slow twin."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation

from skelight.forest.columns import height_order, index_columns, rows_in_cylinder, thin
from skelight.forest.sections import Section, blurred_section, fit_section
from skelight.forest.settings import ForestSettings
from skelight.forest.stem_curve import smooth_trunk
from skelight.forest.terrain import canopy_height, model_terrain
from skelight.forest.trunks import follow_trunk
from skelight.geometry.all_neighbours import nearest_neighbours
from skelight.geometry.point_graph import StepCosts, cheapest_paths, joined_links, sphericity
from skelight.geometry.vectors import unit
from skelight.synthetic.forest import ground_level
from skelight.synthetic.forest_scanner import cast_rays

UP = np.array([0.0, 0.0, 1.0])


def sorted_cloud(seed, count=600):
    points = np.random.default_rng(seed).uniform(-3, 3, (count, 3))
    return points[height_order(points)]


def fitted(points, radius=0.2):
    guess = Section(np.zeros(3), UP, radius)
    return fit_section(points, np.arange(len(points)), guess, radius / 2, 2 * radius, radius, 0.005)


@pytest.mark.parametrize("seed", range(3))
def test_thinned_points_are_apart_and_each_point_has_one_near(seed):
    points = sorted_cloud(seed)
    kept, owners = thin(points, 0.7)
    assert pdist(points[kept]).min() >= 0.7
    assert np.linalg.norm(points - points[kept][owners], axis=1).max() < 0.7
    assert thin(Rotation.from_euler("z", 1.0).apply(points), 0.7)[0].tolist() == kept.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_a_cylinder_holds_the_points_that_its_equation_says(seed):
    points, rng = sorted_cloud(seed), np.random.default_rng(seed)
    centre, axis = rng.normal(size=3), unit(rng.normal(size=3))
    along, aside = (points - centre) @ axis, np.linalg.norm(np.cross(points - centre, axis), axis=1)
    found = rows_in_cylinder(index_columns(points, 0.4), centre, axis, 2.0, 1.0)
    assert sorted(found) == np.flatnonzero((abs(along) <= 2) & (aside <= 1)).tolist()


def test_links_join_pieces_up_to_the_widest_gap_and_paths_are_scipys():
    points = np.vstack([sorted_cloud(0, 80) + [shift, 0, 0] for shift in (0, 10, 100)])
    near = nearest_neighbours(points, 6)
    assert connected_components(joined_links(points, *near, 20.0))[0] == 2
    links, sources, ones = joined_links(points, *near, np.inf), np.array([3, 90]), np.ones(240)
    paths = cheapest_paths(points, links, ones, ones, sources, np.zeros(2), ones[:2], StepCosts())
    expected = dijkstra(links.toarray() * cdist(points, points), indices=sources)
    assert paths.costs == pytest.approx(expected.min(axis=0))
    assert paths.sources.tolist() == expected.argmin(axis=0).tolist()


@pytest.mark.parametrize("count", [1, 5, 700])
def test_nearest_neighbours_are_those_of_all_distances(count):
    points = sorted_cloud(count, count).round(1) + 5e6  # with ties and doubles, on a map
    gaps, rows = nearest_neighbours(points, 9)
    distances = cdist(points, points)
    assert gaps == pytest.approx(np.sort(distances)[:, :9])
    assert np.take_along_axis(distances, rows, axis=1) == pytest.approx(gaps)
    assert rows[:, 0].tolist() == [*range(count)]


def test_crossing_limbs_stay_with_their_own_sources_if_turns_cost():
    steps, ones = np.arange(-30.0, 31)[:, None], np.ones(118)
    points = np.vstack([steps * [1, 0, 0], steps[4:] * [0, 1, 0] + [0, 0, 0.5]])
    links, sources = joined_links(points, *nearest_neighbours(points, 9), 9.0), np.array([0, 61])
    ends = [
        cheapest_paths(points, links, ones, ones, sources, np.zeros(2), ones[:2], costs).sources[60]
        for costs in (StepCosts(), StepCosts(*ForestSettings().path_steps))
    ]
    assert ends == [1, 0]


def test_short_arcs_are_steadier_in_one_stem_curve_than_each_alone():
    rng = np.random.default_rng(0)
    turns, levels = rng.uniform(0, [2.4, 8], (1500, 2)).T
    radii = 0.15 - 0.005 * levels + rng.normal(0, 0.005, 1500)
    points = np.column_stack([radii * np.cos(turns), radii * np.sin(turns), levels])
    index = index_columns(points[height_order(points)], 0.2)
    alone = follow_trunk(index, Section(4 * UP, UP, 0.13, 9.0, 0.005, 0.4), 0.02)
    errors = [
        np.std(trunk.radii - 0.15 + 0.005 * trunk.centres[:, 2])
        for trunk in (alone, smooth_trunk(index, alone, 0.0, 0.005))
    ]
    assert np.ptp(alone.centres[:, 2]) > 7
    assert errors[1] < min(errors[0] / 1.5, 0.003)


def test_sphericity_is_that_of_the_eigenvalues():
    points = sorted_cloud(1)
    neighbours = nearest_neighbours(points, 9)[1]
    values = np.array([np.linalg.eigvalsh(np.cov(points[rows].T)) for rows in neighbours])
    assert sphericity(points, neighbours) == pytest.approx(np.cbrt(values.prod(1)) / values.mean(1))


@pytest.mark.parametrize("share", [0.5, 1.0])
def test_a_leaning_stem_is_fitted_from_one_side_or_from_all(share):
    rng = np.random.default_rng(0)
    turns, lean = rng.uniform(0, 2 * np.pi * share, 300), Rotation.from_euler("x", 0.1)
    bark = np.column_stack(
        [0.17 * np.cos(turns), 0.17 * np.sin(turns), rng.uniform(-0.3, 0.3, 300)]
    )
    section = fitted(lean.apply(bark) + [0.03, 0, 0] + rng.normal(0, 0.004, bark.shape))
    assert section.radius == pytest.approx(0.17, abs=0.002)
    assert section.axis == pytest.approx(lean.apply(UP), abs=0.01)
    assert section.residual == pytest.approx(0.004, rel=0.15)
    assert section.seen == pytest.approx(share, abs=0.07)


@pytest.mark.parametrize("count", [15, 60, 400])
def test_foliage_is_no_cylinder(count):
    clumps = np.random.default_rng(count).normal(0, 0.15, (30, count, 3))
    assert max(fitted(clump).support for clump in clumps) < 12  # which a limb needs


def test_a_circle_through_four_limbs_has_little_support():
    rng = np.random.default_rng(0)
    limbs = 0.2 * np.repeat([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]], 80, axis=0)
    assert fitted(limbs + rng.normal(0, [0.02, 0.02, 0.2], limbs.shape)).support < 12


def test_a_blurred_stem_is_found_only_where_it_stands_alone():
    rng, guess = np.random.default_rng(0), Section(np.zeros(3), UP, 0.05)
    stem = rng.normal([0.02, 0, 0], [0.03, 0.03, 0.2], (200, 3))
    section = blurred_section(stem, np.arange(200), guess, 0.05, 0.005)
    assert section.support and not section.seen
    assert section.centre[:2] == pytest.approx([0.02, 0], abs=0.01)
    thicket = rng.uniform(-0.2, 0.2, (200, 3))
    assert not blurred_section(thicket, np.arange(200), guess, 0.05, 0.005).support


def test_the_terrain_is_found_on_a_slope_under_shrubs_and_over_echoes(stand):
    rng = np.random.default_rng(0)
    echoes = rng.uniform([0, 0, -6], [stand.side, stand.side, -2], (10, 3))
    points = np.vstack([stand.points[::5], echoes])
    points = points[height_order(points)]
    terrain = model_terrain(points, canopy_height(points), ForestSettings())
    plan = rng.uniform(0.5, stand.side - 0.5, (500, 2))
    assert terrain.is_scanned
    assert abs(terrain.levels_at(plan) - ground_level(plan, 0.2)).max() < 0.08


def test_rays_stop_on_the_near_side_of_a_cone_and_leave_its_shadow_empty():
    cone = np.array([[[5, 0, -1, 0.5], [5, 0, 1, 0.3]]], float)
    wall = np.array([[10, 0, 0, 1, 0, 0, 1.5]], float)
    directions, ranges, shapes = cast_rays(np.zeros(3), 0.01, cone, wall)
    on_cone, on_wall = ((directions * ranges[:, None])[shapes == n] for n in (0, 1))
    assert np.hypot(on_cone[:, 0] - 5, on_cone[:, 1]) == pytest.approx(0.4 - 0.1 * on_cone[:, 2])
    assert len(on_cone) == pytest.approx(0.8 * 2 / (5 * 0.01) ** 2, rel=0.12)  # by its solid angle
    assert on_cone[:, 0].max() < 5
    assert on_wall[:, 0] == pytest.approx(10)
    assert abs(on_wall[:, 1]).min() > 0.6
