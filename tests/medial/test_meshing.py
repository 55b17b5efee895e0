"""The steps after the network, given exact balls in place of its answer."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skelight import Skeleton
from skelight.medial.collapsing import collapse_edges
from skelight.medial.fitting import fit
from skelight.medial.graph_steps import GraphSteps, connect_and_fit
from skelight.medial.meshing import mesh_balls
from skelight.medial.normal_equations import NormalEquations
from skelight.medial.retriangulation import flip_edges, trim_rims
from skelight.medial.settings import FitSettings, MeshSettings
from skelight.medial.splitting import grow_branches, split_worst_edges, subdivide
from skelight.medial.sweep import project, sides_of, simplices_of
from skelight.medial.topology import repair_topology
from skelight.medial.votes import collect_votes
from skelight.metrics.medial import reconstruction_error
from tests.support.known import capsule, directions, euler, pieces, torus

MESH, FIT = MeshSettings(), FitSettings()
seeds = st.integers(0, 999)


def votes_for(points, centres):
    radii = np.linalg.norm(points - centres, axis=1)
    return collect_votes(points, np.column_stack([centres, radii]), np.ones(len(points)))


def meshed(points, centres, count=80):
    return mesh_balls(points, votes_for(points, centres), count, MESH)[0]


def area(skeleton):
    a, b, c = skeleton.nodes[skeleton.faces].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def plate(seed, hole=0.0):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-1, 1, (2000, 3)) * [1, 1, 0]
    centres = centres[np.linalg.norm(centres, axis=1) >= hole]
    return centres + np.outer(rng.choice([-1, 1], len(centres)), [0, 0, 0.04]), centres


@given(seed=seeds, thickness=st.floats(0.02, 0.3))
def test_a_ring_is_one_loop(seed, thickness):
    skeleton = meshed(*torus(0.7, thickness, seed=seed))
    assert pieces(skeleton) == 1 and set(np.bincount(skeleton.edges.ravel())) == {2}


@pytest.mark.parametrize("hole", [0, 0.5])
def test_a_plate_is_covered_once_and_nearly_always_has_only_its_real_hole(hole):
    skeletons = [meshed(*plate(seed, hole)) for seed in range(20)]
    for skeleton in skeletons:
        assert pieces(skeleton) == 1
        assert area(skeleton) == pytest.approx(4 - np.pi * hole**2, rel=0.15)
        assert set(map(tuple, sides_of(skeleton.faces))) <= set(map(tuple, skeleton.edges))
    assert np.mean([euler(skeleton) == (0 if hole else 1) for skeleton in skeletons]) >= 0.9


def test_a_hollow_ball_stays_closed():
    normals = directions(np.random.default_rng(0), 2000)
    sides = np.tile([[0.97], [1.03]], (1000, 1))
    assert euler(meshed(normals * sides, normals)) == 2


def test_votes_that_stop_short_reach_the_centre():
    points = directions(np.random.default_rng(0), 1000)
    assert np.abs(votes_for(points, 0.3 * points).balls - [0, 0, 0, 1]).max() < 1e-3


def test_a_pocket_opens_and_a_tunnel_closes_only_in_a_thick_solid():
    nodes, nowhere = np.vstack([np.eye(3), np.zeros(3)]), lambda faces: np.full(len(faces), 9.0)
    faces = np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]])
    pocket = Skeleton(nodes, [1] * 4, np.unique(sides_of(faces), axis=0), faces)
    assert euler(repair_topology(pocket, nowhere, MESH)) == 1
    square = [[0, 1], [1, 2], [2, 3], [0, 3]]
    assert [
        euler(repair_topology(Skeleton(nodes, [r] * 4, square), nowhere, MESH)) for r in (0.1, 1)
    ] == [0, 1]


def test_subdividing_changes_no_shape():
    before = meshed(*plate(0, 0.5), count=30)
    after = subdivide(before, 100)
    assert len(after.nodes) == 100 and euler(after) == euler(before)
    assert area(after) == pytest.approx(area(before))


@pytest.mark.parametrize("guided", [False, True])
def test_the_fit_finds_a_capsule_from_a_poor_start(guided):
    points, centres = capsule(0.25, 0.7)
    start = Skeleton([[0.08, 0, -0.5], [0, -0.06, 0.6]], [0.2, 0.3], [[0, 1]])
    fitted = fit(points, start, 12, votes_for(points, centres) if guided else None, FIT)
    np.testing.assert_allclose(fitted.balls, [[0, 0, -0.7, 0.25], [0, 0, 0.7, 0.25]], atol=0.01)


def test_the_normal_equations_match_dense_least_squares():
    rng = np.random.default_rng(0)
    skeleton = meshed(*plate(0), count=8)
    simplices, links = simplices_of(skeleton), skeleton.edges
    blends = project(rng.uniform(-1, 1, (60, 3)), skeleton.balls, simplices)
    slopes, errors, weights = rng.normal(size=(60, 2, 4)), rng.normal(size=(60, 2)), rng.random(60)
    equations = NormalEquations(8, simplices)
    equations.add(blends, slopes, errors, weights)
    roots = np.sqrt(weights)
    jacobian = np.einsum("n,nm,nkc->nkmc", roots, blends.toarray(), slopes).reshape(120, 32)
    differences = np.kron(np.eye(8)[links[:, 0]] - np.eye(8)[links[:, 1]], np.eye(4))
    rows = np.vstack([jacobian, 0.3 * np.eye(32), 0.2 * differences])
    wanted = np.pad(-(roots[:, None] * errors).ravel(), (0, len(rows) - 120))
    expected = np.linalg.lstsq(rows, wanted)[0]
    np.testing.assert_allclose(equations.solve(0.3**2, 0.2**2).ravel(), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_collapsing_keeps_a_plates_hole_and_area(seed):
    points, centres = plate(seed, 0.5)
    before = meshed(points, centres)
    after = collapse_edges(points, np.ones(len(points)), before, 30)
    assert len(after.nodes) == 30 and (euler(after), pieces(after)) == (euler(before), 1)
    assert area(after) == pytest.approx(area(before), rel=0.06)


def test_collapsing_keeps_a_bend_and_never_closes_a_ring():
    points, _ = capsule(0.05, 0.5)
    points = np.vstack([points + [0, 0, 0.5], points[:, ::-1] + [0.5, 0, 0]])
    nodes = np.vstack([np.linspace([0, 0, 1], 0, 6), np.linspace(0, [1, 0, 0], 6)[1:]])
    bent = Skeleton(nodes, [0.05] * 11, [[n, n + 1] for n in range(10)])
    kept = collapse_edges(points, np.ones(len(points)), bent, 3)
    np.testing.assert_allclose(kept.nodes[1], 0, atol=0.03)
    points, centres = torus(0.7, 0.1, seed=0)
    ring = collapse_edges(points, np.ones(len(points)), meshed(points, centres), 1)
    assert (len(ring.nodes), euler(ring)) == (3, 0)


@pytest.mark.parametrize("seed", range(4))
def test_splitting_with_nodes_to_spare_adds_no_loop(seed):
    points, centres = plate(seed, 0.5)
    before = meshed(points, centres, count=20)
    after = split_worst_edges(points, before, votes_for(points, centres), 1000)
    assert euler(after) == euler(before) and 20 < len(after.nodes) <= 20 + len(before.edges)


def test_a_flip_puts_the_diagonal_along_a_crease():
    nodes = np.array([[0, 0, 0], [1, 0, -0.3], [1, 1, 0], [0, 1, -0.3]])
    wrong, right = np.array([[0, 1, 3], [1, 2, 3]]), np.array([[0, 1, 2], [0, 2, 3]])
    shares = np.random.default_rng(0).dirichlet(np.ones(3), 50)
    points = (shares @ nodes[right]).reshape(-1, 3)
    for faces in (wrong, right):
        before = Skeleton(nodes, np.zeros(4), np.unique(sides_of(faces), axis=0), faces)
        after = flip_edges(points, np.ones(100), before)
        assert sorted(after.faces.tolist()) == right.tolist()
        assert after.edges.tolist() == np.unique(sides_of(right), axis=0).tolist()


def test_trimming_takes_a_web_between_rods_and_spares_a_plate():
    points, centres = plate(0)
    sheet = meshed(points, centres, count=30)
    assert area(trim_rims(points, np.ones(len(points)), sheet, 0.007)) > 0.99 * area(sheet)
    rod = capsule(0.05, 0.5)[0]
    points = np.vstack([points, rod + [1, 1, 0.5], rod[:, ::-1] + [1.5, 1, 0]])
    corner, count = np.argmax(sheet.nodes.sum(axis=1)), len(sheet.nodes)
    web = np.array([[corner, count, count + 1]])
    balls = np.vstack([sheet.balls, [[1, 1, 1, 0.05], [2, 1, 0, 0.05]]])
    edges, faces = np.vstack([sheet.edges, sides_of(web)]), np.vstack([sheet.faces, web])
    webbed = Skeleton(balls[:, :3], balls[:, 3], edges, faces)
    trimmed = trim_rims(points, np.ones(len(points)), webbed, 0.007)
    assert area(trimmed) == pytest.approx(area(sheet)) and euler(trimmed) == euler(webbed)


def test_a_branch_grows_into_a_knob_and_nowhere_else():
    (points, centres), (knob, axis) = capsule(0.1, 0.7), capsule(0.03, 0.1, 60)
    start = Skeleton([[0, 0, -0.7], [0, 0, 0], [0, 0, 0.7]], [0.1] * 3, [[0, 1], [1, 2]])
    assert len(grow_branches(points, start, votes_for(points, centres), 1).nodes) == 3
    points, centres = (
        np.vstack([rod, more[:, ::-1] + [0.2, 0, 0]])
        for rod, more in ((points, knob), (centres, axis))
    )
    grown = grow_branches(points, start, votes_for(points, centres), 1)
    assert grown.edges[-1].tolist() == [1, 3]
    np.testing.assert_allclose(grown.nodes[3], [0.3, 0, 0], atol=0.05)


@pytest.mark.parametrize(
    ("radius", "shift", "count"), [(0.004, 0, 1), (0.004, 0.2, 2), (0.1, 0, 2)]
)
def test_only_a_thin_part_is_joined_across_a_gap_and_only_straight_ahead(radius, shift, count):
    points, centres = capsule(radius, 0.4, 1000 if radius > 0.01 else 100)
    offset = [shift, 0, 0.95 + 2 * radius]
    both = (np.vstack([rows, rows + offset]) for rows in (points, centres))
    assert pieces(meshed(*both)) == count


def fitted(points, centres, count, settings, fit_steps=6):
    votes = votes_for(points, centres)
    steps = GraphSteps("surface", False, True, fit_steps, settings)
    return connect_and_fit(points, meshed(points, centres, count - 5), steps, votes, count=count)


def test_nodes_stay_inside_a_thin_curved_wall():
    normals = directions(np.random.default_rng(0), 2000)
    points = normals * np.tile([[0.995], [1.005]], (1000, 1))
    held, free = (
        np.median(np.abs(np.linalg.norm(fitted(points, normals, 100, s, 4).nodes, axis=1) - 1))
        / 0.005
        for s in (FIT, replace(FIT, wall_weight=0))
    )
    assert held < 0.2 and free > 1


def test_remeshing_moves_nodes_from_a_flat_part_to_a_wavy_one():
    points, centres = plate(0)
    for rows in (points, centres):
        rows[:, 2] += 0.1 * np.sin(10 * np.maximum(rows[:, 0], 0))
    remeshed = fitted(points, centres, 50, FIT)
    plain = fit(points, meshed(points, centres, 50), 6, votes_for(points, centres), FIT)
    assert len(remeshed.nodes) == 50 and np.mean(remeshed.nodes[:, 0] > 0) > 0.65
    assert reconstruction_error(points, remeshed) < 0.85 * reconstruction_error(points, plain)
