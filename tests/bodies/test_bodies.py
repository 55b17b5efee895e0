"""The joint tree, its parts, motion files, and the pieces of the human method."""

import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.transform import Rotation
from skelight.callbacks import JointError

from skelight import SkelightError
from skelight.batch import Prediction, Shape
from skelight.bodies import armature, cmu, parts, rotations
from skelight.bodies import joints as tree
from skelight.bodies.proportions import in_proportion
from skelight.geometry.depth import DepthImage
from skelight.geometry.frame import Frame
from skelight.geometry.up import to_y_up
from skelight.human.aggregation import MemberPrediction, adaptive_weights, aggregate
from skelight.human.centroids import centroid_joints
from skelight.metrics.human import part_scores
from skelight.nets.splats import splat
from skelight.skeleton import Skeleton
from skelight.synthetic.people import body_scans as scans
from skelight.synthetic.people.person import Person
from skelight.synthetic.people.poses import random_pose
from tests.support import puppets

SEEDS = st.integers(0, 10_000)
T_POSE = np.tile(np.eye(3), (22, 1, 1))


@given(SEEDS)
def test_rotations_agree_with_scipy(seed):
    a, b = np.random.default_rng(seed).normal(size=(2, 5, 3))
    np.testing.assert_allclose(
        rotations.from_vectors(a), Rotation.from_rotvec(a).as_matrix(), atol=1e-12
    )
    shortest = Rotation.align_vectors(b[0], a[0])[0].as_matrix()
    np.testing.assert_allclose(rotations.swing(a[0], b[0]), shortest, atol=1e-9)
    np.testing.assert_allclose(rotations.swing(a[0], -a[0]) @ a[0], -a[0], atol=1e-9)
    mean = rotations.nearest_rotation(rotations.from_vectors(a / 2).sum(axis=0))
    np.testing.assert_allclose(mean, Rotation.from_rotvec(a / 2).mean().as_matrix(), atol=1e-9)


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_standing_on_y_is_a_rotation(up):
    direction = np.eye(3)["xyz".index(up[-1])] * (-1) ** up.count("-")
    assert (direction @ to_y_up(up)).tolist() == [0, 1, 0]
    assert np.linalg.det(to_y_up(up)) == pytest.approx(1)


def test_a_cmu_clip_bends_the_knee_that_it_names(tmp_path):
    clip = puppets.cmu(tmp_path)
    motion, thigh, shin = cmu.read_motion(clip), *armature.LEGS[0, :2]
    splayed = np.array([np.sin(np.radians(20)), -np.cos(np.radians(20)), 0])
    np.testing.assert_allclose(
        motion.poses[0, [thigh, shin]] @ [0, -1, 0], [splayed] * 2, atol=1e-9
    )
    np.testing.assert_allclose(motion.poses[0, :14], T_POSE[:14], atol=1e-9)
    # The shin points backwards, which after a quarter turn to the left is -X.
    np.testing.assert_allclose(motion.poses[1, shin] @ [0, -1, 0], [-1, 0, 0], atol=1e-9)
    np.testing.assert_allclose(motion.path[1] - motion.path[0], [0.5, 0, 0])
    clip.write_bytes(clip.read_bytes().replace(b"\n", b"\r\n"))
    np.testing.assert_array_equal(cmu.read_motion(clip).poses, motion.poses)
    clip.write_bytes(clip.read_bytes()[:-40])
    with pytest.raises(SkelightError, match="cut off"):
        cmu.read_motion(clip)
    clip.with_name("02.asf").unlink()
    with pytest.raises(SkelightError, match=r"needs 02\.asf"):
        cmu.read_motion(clip)


def test_rotations_from_joints_recover_a_bent_limbs_twist():
    pose = {0: (0.3, 2, 0.1), 16: (0.9, 0, 0), 18: (0, -1.6, 0), 2: (0, 0.6, 0), 5: (1.5, 0, 0)}
    found, root = tree.rotations_from(puppets.puppet(pose)[1]), Rotation.from_rotvec(pose[0])
    for name, own in (("ShoulderLeft", pose[16]), ("HipRight", pose[2]), ("WristRight", (0, 0, 0))):
        true = root * Rotation.from_rotvec(own)
        assert (Rotation.from_matrix(found[tree.NAMES.index(name)]) * true.inv()).magnitude() < 0.15


def test_generated_parts_are_bands_around_their_joints_on_both_sides(body_bank):
    assert (parts.PARTS, len(set(parts.NAMES)), len(tree.EDGES)) == (37, 37, 19)
    errors = []
    for row in range(6):
        scan = scans.scoring_scan(
            np.random.default_rng(row), body_bank, row, T_POSE, "clean", 30_000
        )
        centroids = np.array([scan.points[scan.parts == part].mean(axis=0) for part in range(20)])
        errors.append(np.linalg.norm(centroids - scan.joints, axis=1) / np.ptp(scan.points[:, 1]))
        counts = np.bincount(scan.parts, minlength=37)
        assert counts.min() > 50
        np.testing.assert_allclose(counts[:20], counts[tree.MIRRORED], rtol=0.3)
    # In heights. A belly or a double chin pulls a trunk's band ahead of its joint.
    assert np.array(errors)[:, 4:].mean(axis=1).max() < 0.01
    assert np.median(errors, axis=0).max() < 0.03


def test_a_generated_body_keeps_its_limbs_and_its_hands(body_bank):
    person, rng = Person(body_bank, 0), np.random.default_rng(0)
    straight = person.posed(T_POSE, np.zeros(2)).joints
    assert (
        straight[tree.HANDS[0], 0] > 0
        and (straight[tree.FEET] - straight[tree.ANKLES])[:, 2].min() > 0
    )
    np.testing.assert_allclose(straight[tree.WRISTS, 1:], straight[tree.SHOULDERS, 1:], atol=1e-5)
    for _ in range(10):
        pose = random_pose(rng, *person.t_posed(), np.empty(0))
        joints, other = (
            person.posed(p, np.zeros(2)).joints for p in (pose, armature.mirrored(pose))
        )
        np.testing.assert_allclose(other, joints[tree.MIRRORED] * tree.MIRROR, atol=0.01)
        limbs = tree.LIMBS[1:, 1:].ravel() - 1
        np.testing.assert_allclose(
            tree.bone_lengths(joints)[limbs], tree.bone_lengths(straight)[limbs], rtol=1e-4
        )


def test_training_scans_are_finite_and_hold_their_joints(body_bank):
    rng = np.random.default_rng(0)
    for _ in range(80):
        scan = scans.training_scan(rng, body_bank, np.empty(0), 2000, plain=False)
        assert np.isfinite(scan.points).all() and len(scan.points) == len(scan.parts) > 50
        reach = np.linalg.norm(scan.points[:, None] - scan.joints, axis=-1).min(axis=0)
        assert np.median(reach) < 0.15 * tree.bone_lengths(scan.joints).sum()


def test_limbs_become_equal_and_only_an_unsure_knee_moves_towards_the_middle():
    joints = puppets.puppet()[1]
    hips, ankles = joints[tree.HIPS], joints[tree.ANKLES]
    joints[tree.KNEES] = hips + [[0.39], [0.41]] * (ankles - hips)
    errors = np.full(tree.JOINTS, 1e-4)
    for error, share in ((0.001, 0.4), (0.3, 0.4875)):  # e ** -0.05 is 0.4875 / 0.5125
        errors[tree.KNEES] = error
        found = in_proportion(joints, errors, 0.035)
        np.testing.assert_allclose(found[tree.KNEES], hips + share * (ankles - hips), atol=0.005)
        np.testing.assert_allclose(found[tree.ANKLES], ankles, atol=0.01)


def test_a_camera_sees_the_near_half_of_the_nearer_ball():
    near, far = (
        trimesh.creation.icosphere(3, r).apply_translation([0, 0, z])
        for r, z in ((1, 0), (0.5, -3))
    )
    both = near + far
    image = DepthImage.of(np.eye(3), both.vertices, both.faces)
    seen, heights = image.sees(near.vertices), near.vertices[:, 2]
    assert seen[heights > 0.5].all() and not seen[heights < -0.1].any()
    assert not image.sees(far.vertices).any()


@given(SEEDS, st.booleans())
def test_splats_agree_with_their_twin_and_keep_mass_and_centre(seed, weighted):
    rng = np.random.default_rng(seed)
    points, origins = torch.tensor(rng.normal(size=(2, 300, 3))).float().split([296, 4], dim=1)
    axes = torch.tensor(rng.normal(size=(2, 4, 3, 3))).float()
    weights = torch.tensor(rng.random((2, 4, 296))).float() if weighted else None
    ours, twin = (
        splat(points, origins, axes, 4, weights, route) for route in ("compiled", "torch")
    )
    torch.testing.assert_close(ours, twin, atol=3e-3, rtol=1e-4)
    wide = splat(points, origins, torch.eye(3).expand(2, 4, 3, 3) / 10, 5).view(2, 4, 5, 25).sum(-1)
    torch.testing.assert_close(wide.sum(-1), torch.full((2, 4), 296.0))
    centres = 10 * wide @ torch.arange(-2.0, 3) / 296 + origins[..., 0]
    torch.testing.assert_close(centres, points[..., :1].mean(1).expand(2, 4), atol=1e-4, rtol=0)


def test_equation_3():
    weights = adaptive_weights(np.array([0.7, 0.8, 0.9]), alpha=0.3, beta=2)
    np.testing.assert_allclose(weights, [0.1, 0.1 + 0.7 / 5, 0.1 + 0.7 * 4 / 5])
    np.testing.assert_allclose(adaptive_weights(np.full(4, 0.8), 0.1, 1), 0.25)


@given(SEEDS)
def test_the_majority_is_the_mode_and_the_average_is_not(seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(3), (5, 200))
    predictions, equal = list(map(MemberPrediction, probabilities)), np.full(5, 0.2)
    mode = stats.mode(probabilities.argmax(axis=2))
    voted = aggregate(predictions, equal, majority=True).probabilities.argmax(axis=1)
    np.testing.assert_array_equal(voted[mode.count > 2], mode.mode[mode.count > 2])
    mean = aggregate(predictions, equal, majority=False).probabilities
    np.testing.assert_allclose(mean, probabilities.mean(axis=0))
    assert (mean.argmax(axis=1) != voted).any()


def test_limit_radius_drops_a_stray_and_an_empty_part_takes_its_likeliest_points():
    angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) + 100
    points = np.vstack([ring, [[100, 100, 121]]])
    probabilities = np.zeros((21, 38))
    probabilities[:, 0], probabilities[:8, 1] = 0.9, 0.1
    plain, limited = (centroid_joints(points, probabilities, limit) for limit in (False, True))
    np.testing.assert_allclose([plain[0], limited[0]], [[100, 100, 101], [100, 100, 100]])
    np.testing.assert_allclose(plain[1], ring[:8].mean(axis=0))
    assert np.abs(limited - 100).max() <= 1


@given(SEEDS)
def test_part_scores_match_sets(seed):
    found, true = np.random.default_rng(seed).integers(30, 38, (2, 40))
    sets = [({*np.flatnonzero(found == p)}, {*np.flatnonzero(true == p)}) for p in range(37)]
    miou = np.mean([len(a & b) / len(a | b) for a, b in sets if a | b])
    assert part_scores(found, true) == pytest.approx((np.mean(found == true), miou))


def test_joint_errors_are_unsquared_millimetres_over_the_joints_that_itop_has():
    shape = Shape("a", "b", np.zeros((1, 3)), Frame(np.zeros(3), 2.0), joints=np.zeros((15, 3)))
    nodes = np.tile([0.003, 0.004, 0], (20, 1))
    nodes[tree.NAMES.index("WristLeft")], nodes[tree.HANDS] = (0.08, 0, 0), 9
    scores = JointError().score(Prediction(shape, Skeleton(nodes, np.ones(20))))
    assert scores["mpjpe_mm"] == pytest.approx((13 * 10 + 160) / 14)
    assert scores["mpjpe_mm_WristLeft"] == pytest.approx(160) and "mpjpe_mm_HandLeft" not in scores
    assert (scores["within_10cm"], scores["arms_within_10cm"]) == pytest.approx((13 / 14, 3 / 4))
