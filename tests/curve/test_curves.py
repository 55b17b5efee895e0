"""The shipped curve weights, on shapes that the library's generator did not make."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import skelight
from skelight.core.labels import Label
from skelight.synthetic.curve_scans import training_scan
from skelight.synthetic.tube_families import TRAINED
from tests.support.known import (
    SAPLING,
    TRUNK,
    box,
    capsule,
    counts,
    leaning,
    length,
    to_segments,
    torus,
    tubes,
)

SAPLING_LENGTH = 1 + 0.5 + 0.4 + 0.25


def off_axis(skeleton, limbs):
    starts, ends = (
        np.concatenate([np.array(p)[cut] for p, _ in limbs]) for cut in (np.s_[:-1], np.s_[1:])
    )
    return to_segments(skeleton.nodes, starts, ends)


def without(points, centre, reach):
    return points[np.linalg.norm(points - centre, axis=1) > reach]


def faulty(fault):
    points = tubes(*SAPLING, noise=0.003 if fault == "noise" else 0.0002)
    if fault == "gaps":
        return without(without(points, [0, 0, 0.2], 0.04), np.mean(SAPLING[2][0], axis=0), 0.04)
    if fault == "one side":
        starts, ends = np.array([path for path, _ in SAPLING]).swapaxes(0, 1)
        gaps = [to_segments(points + [0, y, 0], starts, ends) for y in (0, 1e-4)]
        return points[gaps[1] > gaps[0]]
    if fault == "sparse":
        return points[:1500]
    if fault == "uneven":
        return points[np.random.default_rng(0).random(len(points)) < np.exp(-3 * points[:, 2])]
    return points


@pytest.mark.parametrize("fault", ["none", "noise", "gaps", "one side", "sparse", "uneven"])
def test_a_sapling_is_centred_whole_and_measured(fault):
    skeleton = skelight.extract(faulty(fault))
    assert skeleton.kind == "curve" and counts(skeleton) == (1, 0, 5)
    assert off_axis(skeleton, SAPLING).mean() < 0.002
    (summary,) = skeleton.measure(diameter_at=0.1).summary
    assert summary["length"] == pytest.approx(SAPLING_LENGTH, rel=0.03)
    assert summary["diameter"] == pytest.approx(0.04, rel=0.1)
    assert (summary["bridged_length"] > 0.12) == (fault == "gaps")
    branches = skeleton.measure().branches
    assert [(b["parent"], b["order"]) for b in branches] == [(-1, 0), (0, 1), (0, 1), (1, 2)]
    assert [b["angle"] for b in branches[1:]] == pytest.approx([60, 35, 50], abs=5)
    assert [b["radius"] for b in branches] == pytest.approx([r for _, r in SAPLING], rel=0.2)


@pytest.mark.parametrize("degrees", [20, 45, 90])
def test_a_fork_sits_where_the_axes_meet(degrees):
    skeleton = skelight.extract(tubes(TRUNK, (leaning([0, 0, 0.4], degrees, 0.5), 0.014)))
    (fork,) = skeleton.nodes[np.bincount(skeleton.edges.ravel()) > 2]
    assert np.linalg.norm(fork - [0, 0, 0.4]) < 0.02


def test_skeletons_reach_the_tips():
    skeleton = skelight.extract(tubes(*SAPLING))
    tips = skeleton.nodes[np.bincount(skeleton.edges.ravel()) == 1]
    for path, radius in SAPLING:
        assert np.linalg.norm(tips - path[-1], axis=1).min() < 0.6 * radius


def test_a_rounded_end_stops_at_the_centre_of_its_cap():
    skeleton = skelight.extract(capsule(0.1, 1, 10_000)[0])
    assert counts(skeleton) == (1, 0, 2) and length(skeleton) == pytest.approx(2, rel=0.03)


def test_strays_near_and_far_give_no_node():
    points, rng = tubes(*SAPLING), np.random.default_rng(0)
    strays = np.vstack(
        [rng.uniform(-0.5, 1, (600, 3)), rng.normal(30, 0.01, (5, 3)), [[1e9, 0, 0]]]
    )
    skeleton = skelight.extract(np.vstack([points, strays]))
    assert counts(skeleton) == (1, 0, 5) and off_axis(skeleton, SAPLING).max() < 0.02
    assert (skeleton.survey.labels[len(points) :] == Label.STRAY).mean() > 0.95
    assert skeleton.measure().summary[0]["unexplained_share"] == pytest.approx(0.03, abs=0.01)


def test_edges_follow_a_curved_branch():
    angles = np.linspace(0, 4 * np.pi, 200)
    coil = np.column_stack([np.cos(angles), np.sin(angles), angles / 10])
    skeleton = skelight.extract(tubes((coil, 0.04)))
    middles = skeleton.nodes[skeleton.edges].mean(axis=1)
    assert counts(skeleton) == (1, 0, 2) and to_segments(middles, coil[:-1], coil[1:]).max() < 0.02
    assert length(skeleton) == pytest.approx(4 * np.pi * 1.01**0.5, rel=0.01)


@pytest.mark.parametrize("gap", [0, 0.15])
def test_a_ring_keeps_its_loop_even_across_a_gap(gap):
    skeleton = skelight.extract(without(torus(1, 0.08, 15_000)[0], [1, 0, 0], gap))
    assert counts(skeleton) == (1, 1, 0) and length(skeleton) == pytest.approx(2 * np.pi, rel=0.01)


@pytest.mark.parametrize("radius", [0.01, 0.02, 0.03])
def test_a_lattice_keeps_its_loops_unless_a_tree_is_asked_for(radius):
    bars = [([[x, 0, 0], [x, 0, 1]], radius) for x in (0.2, 0.5, 0.8)]
    points = tubes(*bars, *(([[0, 0, z], [1, 0, z]], radius) for z in (0.2, 0.5, 0.8)))
    assert counts(skelight.extract(points)) == (1, 4, 12)
    tree = skelight.extract(points, tree=True)
    assert counts(tree)[:2] == (1, 0) and length(tree) == pytest.approx(6, rel=0.05)


def test_radii_fifty_to_one():
    twigs = [(leaning([0, 0, z], 80, 0.45, 900 * z), 0.002) for z in (0.3, 0.5, 0.7)]
    limbs = [(TRUNK[0], 0.1), (leaning([0, 0, 0.6], 60, 0.7, 90), 0.02), *twigs]
    skeleton = skelight.extract(tubes(*limbs, count=300_000))
    assert counts(skeleton) == (1, 0, 6)
    radii = sorted(branch["radius"] for branch in skeleton.measure().branches)
    assert radii == pytest.approx([0.002] * 3 + [0.02, 0.1], rel=0.15)


def test_neighbours_stay_separate_though_a_branch_points_at_one():
    plant = tubes(*SAPLING, count=10_000)
    skeleton = skelight.extract(np.vstack([plant, plant * 0.9 + [0.55, 0, 0]]))
    assert counts(skeleton) == (2, 0, 10)
    lengths = sorted(row["length"] for row in skeleton.measure().summary)
    assert lengths == pytest.approx([0.9 * SAPLING_LENGTH, SAPLING_LENGTH], rel=0.03)


@pytest.mark.parametrize("turn", [[0, 1, 2], [2, 0, 1]])
def test_a_stake_and_a_seedling_are_no_branches(turn):
    stake = tubes(([[-0.1, 0, 0], [-0.1, 0, 0.4]], 0.008), count=2000)
    seedling = 0.2 * tubes(*SAPLING, count=3000) + [0.1, 0.05, 0]
    skeleton = skelight.extract(np.vstack([tubes(*SAPLING), stake, seedling])[:, turn])
    lengths = sorted(row["length"] for row in skeleton.measure().summary)
    assert lengths == pytest.approx([0.4, 0.2 * SAPLING_LENGTH, SAPLING_LENGTH], rel=0.05)


def support(kind):
    rng = np.random.default_rng(1)
    if kind in ("flat", "slope"):
        x, y = rng.uniform(-0.8, 0.8, (2, 30_000))
        bumps = 0.2 * x + 0.01 * np.sin(15 * x) * np.sin(11 * y) if kind == "slope" else 0 * x
        return np.column_stack([x, y, bumps + rng.normal(0, 0.001, len(x))])
    if kind == "tray":
        return box([0.2, 0.2, 0.08], 20_000) - [0, 0, 0.08]
    turn, depth, out = rng.random((3, 20_000))
    on_soil = np.arange(len(turn)) < 5000
    radius = np.where(on_soil, 0.145 * out**0.5, 0.15 - 0.04 * depth)
    height = np.where(on_soil, rng.normal(0, 0.002, len(turn)), 0.03 - 0.28 * depth)
    return np.column_stack([radius * np.cos(6.283 * turn), radius * np.sin(6.283 * turn), height])


@pytest.mark.parametrize("kind", ["flat", "slope", "pot", "tray"])
def test_ground_and_pots_leave_the_totals_alone(kind):
    plant = tubes(*SAPLING, noise=0.0005)
    (bare,) = skelight.extract(plant).measure().summary
    skeleton = skelight.extract(np.vstack([plant, support(kind)]))
    (summary,) = skeleton.measure().summary
    for name in ("height", "length", "volume", "tips", "forks"):
        assert summary[name] == pytest.approx(bare[name], rel=0.03), name
    assert (skeleton.survey.labels[len(plant) :] == Label.GROUND).mean() > 0.97


def test_a_thick_stem_reaches_the_ground():
    skeleton = skelight.extract(np.vstack([tubes((TRUNK[0], 0.05)), support("flat")]))
    assert counts(skeleton) == (1, 0, 2) and abs(skeleton.nodes[0, 2]) < 0.01


def test_a_ball_on_top_is_no_pot():
    stem = tubes(*SAPLING)
    skeleton = skelight.extract(np.vstack([stem, capsule(0.25, 0, 20_000)[0] + [0, 0, 1.24]]))
    assert skeleton.survey.ground == 0 and skeleton.nodes[0, 2] < 0.02


def test_a_slope_of_plants_gives_an_object_for_each():
    places = np.array([[x, y, 0.2 * x] for x in (-1, 0, 1) for y in (-1, 1)])
    plants = [tubes(*SAPLING, count=8000) + place for place in places]
    skeleton = skelight.extract(
        np.vstack([*plants, support("flat") @ [[2, 0, 0.4], [0, 2, 0], [0, 0, 1]]])
    )
    assert counts(skeleton) == (6, 0, 30)
    gaps = np.linalg.norm(skeleton.nodes[skeleton.survey.roots, None] - places, axis=2)
    assert gaps.min(axis=0).max() < 0.02


def test_a_stem_seen_twice_has_no_loop():
    """Wind moves a stem between two sweeps of the scanner."""
    heights = np.linspace(0, 1, 60)
    swayed = np.column_stack([0.012 * np.sin(np.pi * heights) ** 4, 0 * heights, heights])
    points = tubes((TRUNK[0], 0.003), (swayed, 0.003), noise=0.001)
    assert counts(skelight.extract(points)) == (1, 0, 2)


def test_las_classes_are_honoured():
    plant, log = tubes(*SAPLING), tubes(([[-1, 0.3, 0], [1, 0.3, 0]], 0.03), count=5000)
    classes = np.repeat([11, 2], [len(plant), len(log)])
    cloud = skelight.Cloud(np.vstack([plant, log]), attributes={"classification": classes})
    skeleton = skelight.extract(cloud)
    np.testing.assert_array_equal(skeleton.nodes, skelight.extract(plant).nodes)
    assert (skeleton.survey.labels[len(plant) :] == Label.GROUND).all()
    cloud.attributes["classification"][:] = 2
    with pytest.raises(skelight.SkelightError, match="LAS classes"):
        skelight.extract(cloud)


def blade(base, heading, count=5000):
    """A drooping, slightly folded leaf, 0.25 long."""
    along, across = np.random.default_rng(0).uniform([0, -1], [1, 1], (count, 2)).T
    along, across = (v[np.abs(across) < np.sin(np.pi * along) ** 0.7] for v in (along, across))
    flat = np.column_stack([0.25 * along, 0.07 * across, 0.02 * np.abs(across) - 0.08 * along**2])
    return base + Rotation.from_euler("z", heading, degrees=True).apply(flat)


def test_leaves_are_labelled_and_never_count_as_branches():
    wood = tubes(*SAPLING, count=12_000)
    leaves = np.vstack([blade(path[-1], 100 * n) for n, (path, _) in enumerate(SAPLING)])
    skeleton = skelight.extract(np.vstack([wood, leaves]))
    (summary,) = skeleton.measure().summary
    assert summary["branches"] == 4 and summary["length"] == pytest.approx(SAPLING_LENGTH, rel=0.04)
    truth = np.repeat([Label.WOOD, Label.LEAF], [len(wood), len(leaves)])
    assert (skeleton.survey.labels == truth).mean() > 0.96


def test_a_leaf_alone_gives_its_midrib_and_no_branch():
    skeleton = skelight.extract(blade([0, 0, 0], 0))
    assert np.abs(skeleton.nodes[:, 1]).mean() < 0.015 and np.ptp(skeleton.nodes[:, 0]) > 0.2
    assert skeleton.measure().branches == [] and skeleton.measure().summary[0]["length"] == 0


def test_each_point_knows_its_branch():
    points = tubes(*SAPLING)
    gaps = [to_segments(points, path[:1], path[1:]) - radius for path, radius in SAPLING]
    found = skelight.extract(points).survey.point_branches
    assert (found == np.abs(gaps).argmin(axis=0)).mean() > 0.97


def test_the_root_follows_up_or_a_given_point():
    points = tubes(*SAPLING)[:, [0, 2, 1]]
    for options, place in [({"up": "y"}, [0, 0, 0]), ({"root": [0, 1.1, 0]}, [0, 1, 0])]:
        skeleton = skelight.extract(points, **options)
        assert np.linalg.norm(skeleton.nodes[skeleton.survey.roots[0]] - place) < 0.02


def test_unit_offset_order_and_seed_change_nothing():
    points = faulty("noise")
    first = skelight.extract(points)
    torch.manual_seed(5)
    again = skelight.extract(points[::-1])
    np.testing.assert_array_equal(again.balls, first.balls)
    assert again.measure().summary == first.measure().summary
    for scale, offset in [(1000, 0), (1, np.array([5e5, 5e6, 300])), (1e-6, 0)]:
        moved = skelight.extract(points * scale + offset)
        np.testing.assert_array_equal(moved.edges, first.edges)
        np.testing.assert_allclose((moved.nodes - offset) / scale, first.nodes, atol=2e-4)
        np.testing.assert_allclose(moved.radii / scale, first.radii, rtol=0.01)


def test_an_open_mesh_with_unwelded_faces(tmp_path):
    mesh = trimesh.creation.cylinder(0.05, 2, sections=24)
    soup = mesh.triangles[np.abs(mesh.face_normals[:, 2]) < 0.5].reshape(-1, 3)[:, [0, 2, 1]]
    trimesh.Trimesh(soup, np.arange(len(soup)).reshape(-1, 3), process=False).export(
        tmp_path / "a.glb"
    )
    skeleton = skelight.extract(tmp_path / "a.glb")
    (summary,) = skeleton.measure().summary
    assert summary["up"] == "y" and summary["height"] == pytest.approx(2, rel=0.02)
    assert summary["volume"] == pytest.approx(mesh.volume, rel=0.08)
    assert len(skeleton.survey.labels) == len(soup)


@given(
    seed=st.integers(0, 10**6),
    family=st.sampled_from(list(TRAINED)),
    count=st.sampled_from([20, 200, 3000]),
    tree=st.booleans(),
)
def test_any_scan_gives_tables_that_add_up_or_a_message(seed, family, count, tree):
    rng = np.random.default_rng(seed)
    points = rng.permutation(training_scan(rng, family, 3000).samples.points)[:count]
    try:
        skeleton = skelight.extract(points, tree=tree)
    except skelight.SkelightError as error:
        assert "--kind medial" in str(error)
        return
    measured, (pieces, loops, _) = skeleton.measure(), counts(skeleton)
    assert np.isfinite(skeleton.balls).all() and (skeleton.radii > 0).all()
    assert len(measured.summary) == pieces and not (tree and loops)
    totals = [sum(row["length"] for row in rows) for rows in (measured.summary, measured.branches)]
    assert totals[0] == pytest.approx(totals[1])
    assert skeleton.survey.tallies.sum() + skeleton.survey.ground == pytest.approx(
        len(points), abs=2
    )


def test_no_kernel_reads_out_of_bounds(tmp_path):
    """Unchecked, that would go unseen or crash only now and then."""
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-k", "any_scan or odd or lattice"]
    done = subprocess.run(command, env=checked, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


RNG = np.random.default_rng(0)
ODD_CLOUDS = {
    "16 points": RNG.random((16, 3)),
    "line": RNG.random((500, 1)) * [1, 2, 3],
    "grid": np.indices((9, 9, 9)).reshape(3, -1).T,
    "plane": RNG.random((3000, 3)) * [1, 1, 0],
    "ball": capsule(1, 0)[0],
    "blob": RNG.normal(size=(5000, 3)),
    "two specks": np.repeat(np.eye(3)[:2], 20, axis=0) + RNG.normal(0, 1e-4, (40, 3)),
}


@pytest.mark.parametrize("name", ODD_CLOUDS)
def test_odd_clouds_give_a_sound_skeleton_or_a_message(name, tmp_path):
    try:
        skeleton = skelight.extract(ODD_CLOUDS[name])
    except skelight.SkelightError as error:
        assert "--kind medial" in str(error) and name != "line"
        return
    assert (
        np.isfinite(skeleton.balls).all() and len(skeleton.measure().summary) == counts(skeleton)[0]
    )
    for suffix in (
        "json",
        "branches.csv",
        "cylinders.csv",
        "leaves.csv",
        "swc",
        "glb",
        "html",
        "png",
    ):
        skeleton.save(tmp_path / f"s.{suffix}")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nodes": 50}, "for the kind medial"),
        ({"kind": "medial", "tree": True}, "for the kind curve"),
        ({"up": "w"}, "x, y or z"),
        ({"root": [1, 2]}, "a point"),
        ({"diameter_at": -1}, "0 or more"),
        ({"kind": "curve", "weights": "medial"}, "medial weights"),
    ],
)
def test_options_that_would_be_ignored_are_refused(options, cause):
    with pytest.raises(skelight.SkelightError, match=cause):
        skelight.extract(capsule(0.1, 1)[0], **options)
