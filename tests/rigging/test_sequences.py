"""Frames solved as one body."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import skelight
from skelight.bodies import armature
from skelight.bodies import joints as tree
from skelight.bodies.rotations import from_vectors
from skelight.export.bvh import continuous_angles
from skelight.rigging.sequence import solve_sequence
from tests.rigging.players import Player, bvh_joints, true_skeleton
from tests.support import puppets


def noisy_frames(speed, count=40):
    """A waving puppet's frames with 5 mm and 3 degrees of noise, and its true joints."""
    rng, still, frames, truth = np.random.default_rng(0), true_skeleton(), [], []
    for frame in range(count):
        angles = np.zeros((tree.JOINTS, 3))
        angles[tree.SHOULDERS[0], 2], angles[tree.KNEES[1], 0] = np.sin(
            speed * frame + np.arange(2)
        )
        world = armature.to_world(from_vectors(angles), tree.PARENTS)
        truth.append(armature.posed_heads(still.nodes, world, tree.PARENTS) + speed * frame / 5)
        rotations = world @ from_vectors(rng.normal(0, 0.03, angles.shape))
        nodes = truth[-1] + rng.normal(0, 0.003, angles.shape)
        frames.append(replace(still, nodes=nodes, body=replace(still.body, rotations=rotations)))
    return frames, np.array(truth)


def nodes_of(frames):
    return np.array([frame.nodes for frame in frames])


def test_a_still_body_stays_still():
    solved = solve_sequence(noisy_frames(0)[0])
    rotations = np.array([frame.body.rotations for frame in solved])
    steps = Rotation.from_matrix(rotations[1:] @ rotations[:-1].mT).magnitude()
    assert np.linalg.norm(np.diff(nodes_of(solved), axis=0), axis=2).max() < 0.001
    assert np.degrees(steps).max() < 1


def test_a_moving_body_loses_noise_and_a_wild_joint_and_does_not_lag():
    frames, truth = noisy_frames(0.15)
    before = np.linalg.norm(nodes_of(frames) - truth, axis=2).mean()
    frames[20].nodes[tree.WRISTS[0]] += 0.3
    frames[20].body.confidences = np.where(np.arange(20) == tree.WRISTS[0], 0.3, 0.99)
    solved = nodes_of(solve_sequence(frames))
    errors, velocities = np.linalg.norm(solved - truth, axis=2), np.gradient(truth, axis=0)
    assert errors.mean() < 0.6 * before and errors[20].max() < 0.015
    assert abs(np.sum((solved - truth) * velocities) / np.sum(velocities**2)) < 0.02  # in frames
    assert np.ptp(tree.bone_lengths(solved), axis=0).max() < 1e-9


@pytest.mark.parametrize("counts", [(1, 1), (3, 1), (12, 6)])
@pytest.mark.parametrize(("size", "girth"), [(0.85, 0.85), (1, 1.25)])
def test_two_people_are_not_one_motion(counts, size, girth):
    first = true_skeleton()
    second = replace(first, nodes=size * first.nodes, radii=girth * first.radii)
    with pytest.raises(skelight.SkelightError, match="one person"):
        skelight.Rig([first] * counts[0] + [second] * counts[1])


@pytest.mark.parametrize("axis", np.eye(3))
def test_euler_angles_do_not_jump_in_two_full_turns(axis):
    turning = Rotation.from_rotvec(np.outer(np.radians(np.arange(0, 720, 5)), axis + 0.02))
    order, angles = continuous_angles(turning.as_matrix())
    assert np.abs(np.diff(angles, axis=0)).max() < 6
    assert (
        Rotation.from_euler(order, angles, degrees=True) * turning.inv()
    ).magnitude().max() < 1e-6


def test_a_folder_of_frames_gives_one_animation_in_order(cli, capsys):
    Path("walk").mkdir()
    truths = {}
    for n in (1, 2, 10):
        mesh, joints = puppets.puppet(
            {18: (0, -0.13 * n, 0), 1: (-0.1 * n, 0, 0), 4: (0.1 * n, 0, 0)}
        )
        mesh.apply_translation([0, 0, 0.2 * n]).export(f"walk/f{n}.stl")
        truths[n] = joints + [0, 0, 0.2 * n]
    trimesh.creation.box().export("walk/f3.stl")
    with pytest.raises(SystemExit):
        cli("extract walk --kind human --format bvh --bones kinect --fps 25 --jobs 1")
    assert "f3.stl: it does not look like" in capsys.readouterr().err
    played = bvh_joints("skeletons/motion.bvh")
    errors = np.linalg.norm(played[[0, 1, 3]] - list(truths.values()), axis=2)
    np.testing.assert_allclose(played[2, 0], played[[1, 3], 0].mean(axis=0), atol=0.02)
    assert errors[:, tree.LIMB_JOINTS].mean(axis=1).max() < 0.045
    assert "Frame Time: 0.04" in Path("skeletons/motion.bvh").read_text()
    single = skelight.Skeleton.load("skeletons/f10.json").nodes
    np.testing.assert_allclose(bvh_joints("skeletons/f10.bvh")[0], single, atol=1e-5)
    frames = nodes_of([skelight.Skeleton.load(f"skeletons/f{n}.json") for n in truths])
    assert np.ptp(tree.bone_lengths(frames), axis=0).max() < 1e-6
    player = Player("skeletons/motion.glb")
    first, last = (player.play("scan", frame)[1][:, :3, 3] for frame in (0, 3))
    np.testing.assert_allclose(last - first, played[3] - played[0], atol=1e-4)
