"""The curve method's parts, against slow twins and closed forms."""

from types import SimpleNamespace

import networkx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from skelight.callbacks import ForkScore, LeafLabels
from skelight.datamodules import GeneratedCurves

from skelight import Skeleton
from skelight.batch import Prediction, Shape
from skelight.core.labels import Label
from skelight.core.survey import Survey
from skelight.curve.graph import SkeletonGraph
from skelight.curve.hierarchy import branches_of, roots_of
from skelight.curve.network import alignment_of, direction_of
from skelight.curve.targets import training_cells
from skelight.curve.votes import collect_votes
from skelight.geometry.frame import Frame
from skelight.geometry.octree import Octree
from skelight.metrics import curve as scores
from skelight.nets.cell_graphs import CellGraph
from skelight.nets.edge_max import edge_max
from skelight.synthetic.curve_scans import scoring_scan, training_scan
from skelight.synthetic.tube_families import HELD_OUT, TRAINED
from skelight.weights import load_weights
from tests.support.known import counts, directions, to_segments

SEEDS = st.integers(0, 10**6)


@given(seed=SEEDS)
def test_cells_are_cubes_with_their_points_moments(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(400, 3)) * rng.uniform(0.1, 10, 3) + 1e4
    octree = Octree(np.vstack([points, points[:9]]))
    restored = octree.frame.centre + octree.frame.scale * octree.points[octree.slots[:400]]
    np.testing.assert_allclose(restored, points, atol=1e-6 * octree.frame.scale)
    coarse = octree.even_cells(40, 1)
    cells = octree.split(coarse, rng.integers(0, 3, len(coarse)))
    assert len(coarse) <= 40 and cells.counts.sum() == 400
    merged, parents = cells.merged()
    for level, owners in ((cells, np.arange(len(cells))), (merged, parents)):
        owners = np.repeat(owners, cells.counts)
        for cell in range(len(level)):
            members = octree.points[owners == cell]
            assert len(np.unique((members + 1) // level.sides[cell], axis=0)) == 1
            np.testing.assert_allclose(level.means[cell], members.mean(axis=0), atol=1e-12)
            covariance = np.cov(members.T, bias=True)[np.triu_indices(3)]
            np.testing.assert_allclose(level.covariances[cell], covariance, atol=1e-12)


@given(seed=SEEDS, width=st.integers(1, 70))
def test_the_edge_kernel_matches_torch_with_its_gradients(seed, width):
    rng = torch.Generator().manual_seed(seed)
    graph = CellGraph(
        torch.randint(30, (20, 6), generator=rng), torch.randn(20, 6, 5, generator=rng)
    )
    inputs = [torch.randn(rows, width, generator=rng, requires_grad=True) for rows in (30, 5)]
    outputs = [edge_max(*inputs, graph, route) for route in ("compiled", "torch")]
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.square().sum(), inputs) for out in outputs), atol=1e-4, rtol=1e-4
    )
    with torch.no_grad():
        torch.testing.assert_close(edge_max(*inputs, graph), outputs[1])


def test_a_direction_survives_its_signless_form():
    axes = torch.tensor(np.vstack([np.eye(3), directions(np.random.default_rng(0), 200)])).float()
    torch.testing.assert_close(alignment_of(axes), alignment_of(-axes))
    assert (direction_of(0.3 * alignment_of(axes)) * axes).sum(dim=1).abs().min() > 0.9999


@pytest.mark.parametrize("family", [*HELD_OUT, "herb", "tree", "vessels", "pipes", "body"])
def test_generated_points_lie_a_radius_from_their_true_axis(family):
    scan = scoring_scan(np.random.default_rng(3), family, "clean", 1500)
    feet, radii = scan.samples.balls[:, :3], scan.samples.balls[:, 3]
    assert (
        len(feet) == 1500 and to_segments(feet, *scan.truth.nodes[scan.truth.edges.T]).max() < 1e-9
    )
    spokes = scan.samples.points - feet
    assert np.median(np.linalg.norm(spokes, axis=1) / radii) == pytest.approx(1, abs=0.06)
    assert np.median(np.abs(np.vecdot(spokes, scan.samples.directions)) / radii) < 0.05


def test_generated_loops_are_in_the_truth():
    ladder = scoring_scan(np.random.default_rng(1), "ladder", "clean", 500).truth
    rungs = len(scores.forks_of(ladder)) // 2
    assert rungs > 1 and counts(ladder) == (1, rungs - 1, 4)


@given(seed=SEEDS, family=st.sampled_from(list(TRAINED)))
def test_training_scans_are_finite_and_seeded(seed, family):
    first, again = (
        training_scan(np.random.default_rng(seed), family, 3000).samples for _ in range(2)
    )
    np.testing.assert_array_equal(first.points, again.points)
    assert len(first) > 100 and np.isfinite(first.points).all() and (first.balls[:, 3] > 0).all()
    assert not TRAINED.keys() & HELD_OUT.keys()


@given(seed=SEEDS, family=st.sampled_from(list(TRAINED)))
def test_training_cells_aim_at_the_true_axis(seed, family):
    """Also when they are divided too finely and cropped."""
    shape = GeneratedCurves(families=[family], points=4000).training_set()[seed, 0]
    cells, targets = training_cells(shape, 300, np.random.default_rng(seed))
    assert len(cells) == len(targets.labels) <= 1.6 * 300
    frame, wood = Octree(shape.points.astype(float)).frame, targets.labels.numpy() == Label.WOOD
    feet = (cells.means + targets.offsets.numpy() * cells.sides[:, None])[wood]
    axis = frame.normalise(shape.axis)[shape.axis_edges.T, :3]
    if wood.sum() > 20:
        assert np.median(to_segments(feet, *axis) / cells.sides[wood]) < 0.1


def surveyed(nodes, radii, edges):
    """A skeleton with the hierarchy that `extract` would give that graph."""
    nodes, radii = np.array(nodes, float), np.array(radii, float)
    graph = SkeletonGraph.plain(nodes, radii, np.array(edges))
    roots = roots_of(graph, None)
    edges, branches = branches_of(graph, roots)
    tops = np.tile(nodes[nodes[:, 2].argmax()], (len(roots), 1))
    tallies = [[6, 3, 1]] * len(roots)
    survey = Survey("z", roots, branches, branches == 1, tops, tallies, 10, [])
    return Skeleton(nodes, radii, edges, kind="curve", survey=survey)


def fork():
    """A cone 4 high, and a rod of length 5 that leaves it at height 2."""
    nodes = [[0, 0, 4], [0, 0, 2], [0, 0, 0], [4, 0, 5], [2, 0, 3.5]]
    return surveyed(nodes, [0.1, 0.2, 0.3, 0.05, 0.05], [[0, 1], [1, 2], [3, 4], [4, 1]])


def test_measurements_match_closed_forms():
    measured, cone, rod = fork().measure(diameter_at=1), np.pi * 4 / 3 * 0.13, np.pi * 0.0025 * 5
    expected = {"height": 5, "length": 9, "volume": cone + rod, "forks": 1, "tips": 2, "loops": 0}
    expected |= {
        "diameter": 0.5,
        "unexplained_share": 0.1,
        "ground_share": 0.5,
        "bridged_length": 5,
    }
    assert {name: measured.summary[0][name] for name in expected} == pytest.approx(expected)
    trunk, side = measured.branches
    assert (trunk["angle"], trunk["volume"], trunk["radius"]) == pytest.approx((None, cone, 0.2))
    assert (side["parent"], side["order"], side["radius"]) == pytest.approx((0, 1, 0.05))
    assert side["angle"] == pytest.approx(np.degrees(np.arctan2(4, 3)))
    assert [row["parent"] for row in measured.cylinders] == [-1, 0, 0, 2]
    assert fork().measure(diameter_at=4.5).summary[0]["diameter"] is None


@given(seed=SEEDS)
def test_the_tables_of_any_graph_agree_with_networkx(seed):
    rng = np.random.default_rng(seed)
    nodes = rng.random((25, 3))
    edges = KDTree(nodes).query_pairs(rng.uniform(0.15, 0.35), output_type="ndarray")
    skeleton = surveyed(
        nodes, rng.uniform(0.01, 0.02, 25), np.vstack([edges[edges[:, 0] > 0], [[0, 1]]])
    )
    graph, measured = skeleton.to_networkx(), skeleton.measure()
    assert graph.number_of_edges() == len(skeleton.edges) == (edges[:, 0] > 0).sum() + 1
    for root, row in zip(skeleton.survey.roots, measured.summary, strict=True):
        piece = graph.subgraph(networkx.node_connected_component(graph, root))
        assert row["length"] == pytest.approx(piece.size("length"))
        assert row["loops"] == len(networkx.cycle_basis(piece))
        assert row["forks"] == sum(degree > 2 for _, degree in piece.degree)
        assert row["tips"] == sum(degree == 1 and node != root for node, degree in piece.degree)
    for cylinder in measured.cylinders:
        if cylinder["parent"] >= 0:
            assert measured.cylinders[cylinder["parent"]]["end_node"] == cylinder["start_node"]
    assert all(row["parent"] < row["branch"] for row in measured.branches)


def test_scores_match_closed_forms():
    truth = Skeleton([[0, 0, 0], [0, 0, 10]], [1, 1], [[0, 1]])
    beside = Skeleton([[0.3, 0, 0], [0.3, 0, 4], [0.3, 0, 10]], [1.1] * 3, [[0, 1], [1, 2]])
    assert (scores.axis_error(beside, truth), scores.radius_error(beside, truth)) == pytest.approx(
        (3, 10)
    )
    half = Skeleton([[0, 0, 0], [0, 0, 5]], [1, 1], [[0, 1]])
    assert (scores.axis_error(half, truth), scores.length_error(half, truth)) == pytest.approx(
        (6.25, -50), rel=0.01
    )
    assert scores.topology(fork()) == {"pieces": 1, "loops": 0, "tips": 3}


def test_matching_is_one_to_one_and_as_large_as_can_be():
    found, truth = np.array([[0.0], [0.9], [0.95]]), np.array([[0.8], [1.8]])
    assert len(scores.matches(found[1:], truth[:1], 1)[0]) == 1
    assert [rows.tolist() for rows in scores.matches(found[:2], truth, 1)] == [[0, 1], [0, 1]]


def test_forks_are_pooled_over_shapes_in_the_inputs_units():
    metric, frame = ForkScore(within=1.0), Frame(np.zeros(3), 10.0)
    truths = [[[0, 0, 2.05]], [[0, 0, 2.2], [1, 1, 1], [2, 2, 2]]]
    shapes = [Shape("a", "b", np.eye(3), frame, forks=np.array(forks)) for forks in truths]
    pooled = metric.pooled(metric.row(Prediction(shape, fork())) for shape in shapes)
    assert pooled == pytest.approx({"fork_f": 1 / 3, "fork_precision": 0.5, "fork_recall": 0.25})


def test_leaf_labels_are_scored_per_point():
    found = SimpleNamespace(survey=SimpleNamespace(labels=np.array([0, 1, 1, Label.STRAY])))
    shape = Shape("a", "b", np.zeros((4, 3)), None, labels=np.array([0, 0, 1, 1]))
    expected = {"label_accuracy": 0.5, "wood_iou": 0.5, "leaf_iou": 1 / 3}
    assert LeafLabels().score(Prediction(shape, found)) == pytest.approx(expected)


def test_a_narrowing_of_one_cell_is_divided():
    z, angles, draws = np.random.default_rng(1).random((3, 30_000)) * [[60], [2 * np.pi], [1]]
    radii = 3 - 2.5 * np.exp(-(((z - 30) / 4) ** 2))
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), z])
    octree = Octree(points[draws < radii / 3])
    votes = collect_votes(load_weights("curve").model.points, octree)
    assert octree.frame.scale * votes.radii.min() == pytest.approx(0.5, rel=0.35)
