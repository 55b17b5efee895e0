"""The steps after the network, given exact balls in place of its answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skelight import Skeleton
from skelight.medial.fitting import fit
from skelight.medial.meshing import mesh_balls
from skelight.medial.refinement import subdivided
from skelight.medial.sweep import sides_of
from skelight.medial.topology import tidied
from skelight.medial.votes import collect_votes
from tests.support.known import capsule, directions, euler, pieces, torus

seeds = st.integers(0, 999)


def votes_for(points, centres):
    radii = np.linalg.norm(points - centres, axis=1)
    return collect_votes(points, np.column_stack([centres, radii]), np.ones(len(points)))


def meshed(points, centres, count=80):
    return mesh_balls(points, votes_for(points, centres), count)[0]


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
    skeletons = [meshed(*plate(seed, hole)) for seed in range(60)]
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
    assert euler(tidied(pocket, nowhere)) == 1
    square = [[0, 1], [1, 2], [2, 3], [0, 3]]
    assert [euler(tidied(Skeleton(nodes, [r] * 4, square), nowhere)) for r in (0.1, 1)] == [0, 1]


def test_subdividing_changes_no_shape():
    before = meshed(*plate(0, 0.5), count=30)
    after = subdivided(before, 100)
    assert len(after.nodes) == 100 and euler(after) == euler(before)
    assert area(after) == pytest.approx(area(before))


@pytest.mark.parametrize("guided", [False, True])
def test_the_fit_finds_a_capsule_from_a_poor_start(guided):
    points, centres = capsule(0.25, 0.7)
    start = Skeleton([[0.08, 0, -0.5], [0, -0.06, 0.6]], [0.2, 0.3], [[0, 1]])
    fitted = fit(points, start, 12, votes_for(points, centres) if guided else None)
    np.testing.assert_allclose(fitted.balls, [[0, 0, -0.7, 0.25], [0, 0, 0.7, 0.25]], atol=0.01)
