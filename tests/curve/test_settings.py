"""Each setting decides a case of its own, on graphs and votes that are made by hand."""

from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial import KDTree

from skelight.core.labels import Label
from skelight.curve.bridging import bridged
from skelight.curve.graph import SkeletonGraph
from skelight.curve.labelling import cell_labels, leafiness
from skelight.curve.organs import leaf_points, separate_leaves
from skelight.curve.plant_graph import plant_graph
from skelight.curve.polylines import cut_at_forks, rejoined, smoothed
from skelight.curve.pruning import without_spurs
from skelight.curve.settings import CurveSettings


def rod(*corners, radii=(0.01,), ended=0.0):
    """A polyline through `corners` in the XZ plane, with 20 nodes to each side."""
    along = np.linspace(0, 1, 20 * len(corners) - 19)
    x, z, radii = (
        np.interp(along, np.linspace(0, 1, len(own)), own)
        for own in (*np.transpose(corners), radii)
    )
    edges = np.arange(len(x) - 1)[:, None] + [0, 1]
    graph = SkeletonGraph.plain(np.column_stack([x, 0 * x, z]), radii, edges)
    return replace(graph, tip_probabilities=0 * x + ended, support=0 * x + 20)


def traced(*rods):
    def pieces_loops_and_tips(settings):
        graph = without_spurs(bridged(SkeletonGraph.concatenated(rods), True, settings), settings)
        pieces = graph.components.max() + 1
        return pieces, len(graph.edges) - len(graph) + pieces, (graph.degrees == 1).sum()

    return pieces_loops_and_tips


def strip(start, end, width, leaf, radius=None, ground=0.0):
    """Rows of x y z, the probabilities and the radius, for a grid on a strip in the XZ plane."""
    start, step = np.array(start), np.subtract(end, start)
    along, across = np.meshgrid(
        np.arange(0, np.hypot(*step), 0.01), np.arange(0.005 - width / 2, width / 2, 0.01)
    )
    ways = np.array([step, [-step[1], step[0]]]) / np.hypot(*step)
    x, z = (start + np.column_stack([along.ravel(), across.ravel()]) @ ways).T
    own = [1 - leaf - ground, leaf, ground, 0, radius or width / 2]
    return np.column_stack([x, 0 * x, z, np.tile(own, (len(x), 1))])


def voted(*strips):
    rows = np.vstack(strips)
    points = rows[:, :3] + np.random.default_rng(0).normal(0, 0.0005, (len(rows), 3))
    return SimpleNamespace(
        cells=SimpleNamespace(
            means=points, sides=np.full(len(rows), 0.01), counts=np.ones(len(rows))
        ),
        probabilities=rows[:, 3:7],
        radii=rows[:, 7],
        neighbours=KDTree(points).query(points, 8)[1],
    )


def divided(look, *strips):
    def outcome(settings):
        votes = voted(*strips)
        points = votes.cells.means
        graph = plant_graph(points, votes, np.arange(len(points)), None, points[:0], settings)
        leaves = separate_leaves(graph, votes, leaf_points(graph, votes, settings), settings)
        return look(graph, leaves)

    return outcome


def leaf_count(graph, leaves):
    return len(np.unique(leaves[leaves >= 0]))


def is_leaf_at(x, z):
    return lambda graph, leaves: leaves[KDTree(graph.points).query([x, 0, z])[1]] >= 0


def feet(graph, leaves):
    return graph.points[graph.feet][:, [0, 2]].round(1).tolist()


def longest_path(graph, leaves):
    return round(graph.distances[KDTree(graph.points).query([0.1, 0, 0.5])[1]], 1)


def leafy(*strips):
    return lambda settings: leafiness(voted(*strips), settings) > 1


def has_ground(*strips):
    return lambda settings: Label.GROUND in cell_labels(voted(*strips), True, settings)


TRUNK, BESIDE = rod((0, 0), (0, 0.5), (0, 1)), [(0.1, 0.38), (0.1, 0.62)]
STEM, BLADE = strip((0, 0), (0, 0.3), 0.02, 0.01), strip((0, 0.3), (0, 0.9), 0.1, 0.99)
LOBE, FORK = (strip((0.04, 0.6), (x, 0.6), 0.04, 0.99, 0.05) for x in (0.145, 0.25))
ONE, TWO = (1, 0, 2), (2, 0, 4)
#: Per setting: a case, its right outcome, and a value that spoils it.
CASES = {
    "widest_gap": (traced(TRUNK, rod((0, 1.4), (0, 2))), TWO, 0.4),
    "link_limit": (traced(TRUNK, rod((0, 1.15), (0, 2))), ONE, 0.1),
    "side_turn": (traced(TRUNK, rod((0.05, 0.5), (0.5, 0.7))), (1, 0, 3), 3),
    "gap_cost": (traced(TRUNK, rod((0.145, 0.38), (0.145, 0.62))), TWO, 0),
    "twig_cost": (traced(TRUNK, rod(*BESIDE, radii=[0.003] * 2 + [0.01] + [0.003] * 2)), TWO, 0),
    "swell_cost": (traced(rod((0, 0), (0, 0.5), (0, 1), radii=[0.003]), rod(*BESIDE)), TWO, 0),
    "tip_cost": (traced(TRUNK, rod(*BESIDE, ended=1)), TWO, 0),
    "crowd_cost": (traced(rod((0.04, 0), (0.5, 0), (0.25, 0.5), (-0.04, 0))), (1, 1, 0), 4),
    "standing_cost": (traced(TRUNK, rod((0.08, 0), (0.08, 0.4))), TWO, 0),
    "least_branch": (traced(TRUNK, rod((0.004, 0.5), (0.017, 0.5))), ONE, 0.1),
    "sure_ground": (has_ground(STEM, strip((0, 0), (0.3, 0), 0.1, 0.3, ground=0.7)), False, 0.5),
    "leaf_bulk": (leafy(STEM, strip((0, 0.3), (0, 0.9), 0.04, 0.7)), True, 0.1),
    "blade_share": (
        leafy(strip((0, 0), (0, 9), 0.02, 0), strip((0, 9), (0, 9.3), 0.1, 1)),
        True,
        1,
    ),
    "leaf_toll": (
        divided(
            longest_path,
            strip((0.1, 0), (0.1, 0.1), 0.02, 0),
            strip((0.1, 0.1), (0.1, 0.5), 0.02, 1),
            strip((0.1, 0.1), (0.27, 0.3), 0.02, 0),
            strip((0.27, 0.3), (0.1, 0.5), 0.02, 0),
        ),
        0.6,
        0,
    ),
    "rise_cost": (
        divided(
            feet, STEM, strip((0, 0.3), (0.5, 0.9), 0.1, 1), strip((0.5, 0.9), (0.5, 0.3), 0.02, 0)
        ),
        [[0, 0]],
        0,
    ),
    "least_plant": (divided(feet, STEM, BLADE, strip((1, 0), (1, 0.1), 0.02, 0)), [[0, 0]], 0),
    "leaf_odds": (divided(is_leaf_at(0, 0.8), STEM, strip((0, 0.3), (0, 0.9), 0.04, 0.3)), True, 0),
    "load_odds": (
        divided(is_leaf_at(0, 0.2), STEM[:20], strip((0, 0), (0, 0.3), 0.02, 0.7), BLADE),
        False,
        0,
    ),
    "width_odds": (
        divided(is_leaf_at(0, 1.05), STEM, BLADE, strip((0, 0.9), (0, 1.1), 0.01, 0.04, 0.002)),
        False,
        0,
    ),
    "least_stem": (
        divided(is_leaf_at(0, 0.9), STEM, BLADE, strip((0, 0.9), (0, 0.905), 0.01, 0)),
        True,
        0,
    ),
    "tip_spacings": (divided(leaf_count, STEM, BLADE, LOBE), 1, 0),
    "tip_widths": (divided(leaf_count, STEM, BLADE, FORK), 2, 5),
    "clearance": (
        divided(leaf_count, STEM, BLADE, strip((0.015, 0.1), (0.04, 0.1), 0.04, 1)),
        1,
        0,
    ),
}


@pytest.mark.parametrize("name", [field.name for field in fields(CurveSettings)])
def test_each_setting_decides_its_case(name):
    outcome, right, spoiler = CASES[name]
    assert outcome(CurveSettings()) == right
    assert outcome(CurveSettings(**{name: spoiler})) != right


def test_smoothing_takes_out_noise_and_keeps_a_bend():
    angles = np.arange(100) * 2 * np.pi / 100
    circle = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    edges = (np.arange(100)[:, None] + [0, 1]) % 100
    zigzag = circle + np.outer((-1) ** np.arange(100), [0, 0, 0.01])
    found = smoothed(SkeletonGraph.plain(zigzag, np.full(100, 0.06), edges))
    np.testing.assert_allclose(found.centres, circle, atol=0.002)


def test_a_side_arm_is_run_on_to_where_the_axes_meet():
    graph = SkeletonGraph.concatenated([TRUNK, rod((0.05, 0.56), (0.35, 0.86))])
    found = rejoined(*cut_at_forks(graph.with_edges(np.vstack([graph.edges, [22, len(TRUNK)]]))))
    np.testing.assert_allclose(found.centres[found.degrees > 2], [[0, 0, 0.51]], atol=0.004)
