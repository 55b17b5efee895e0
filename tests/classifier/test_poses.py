"""Aligning shapes, removing floors, and the variations that the classifier trains on."""

from dataclasses import fields

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from torch.nn.functional import normalize

from skelight.classifier import scanning
from skelight.classifier.augmentation import Augmentation, augmented
from skelight.classifier.floor import above_floor
from skelight.classifier.model import ClassifierModel, Evidence
from skelight.classifier.orientation import heading_alignment, manhattan_alignment
from skelight.classifier.views import Recognition
from tests.support.known import box

SEEDS = st.integers(0, 10_000)
UP = np.array([0, 1.0, 0])
NOTHING = dict.fromkeys((field.name for field in fields(Augmentation)), 0)


def spheres(clouds, count=512):
    torch.manual_seed(0)
    return normalize(torch.randn(clouds, count, 3), dim=-1)


def is_along_axes(rotation, degrees):
    return np.abs(rotation).max(axis=1).min() > np.cos(np.radians(degrees))


@given(st.floats(0, 2 * np.pi), st.floats(0.3, 1))
def test_heading_alignment_puts_a_boxs_walls_along_the_axes(heading, depth):
    rotation = Rotation.from_euler("y", heading).as_matrix()
    left_over = rotation @ heading_alignment(box([1, 0.5, depth], 1000, 0) @ rotation)
    assert is_along_axes(left_over, 1.5) and left_over[1, 1] == pytest.approx(1)


@given(SEEDS, st.floats(0.2, 1))
def test_manhattan_alignment_undoes_any_rotation_of_a_box(seed, depth):
    points, rotation = box([1, 1, depth], 500, seed), Rotation.random(rng=seed).as_matrix()
    left_over = rotation @ manhattan_alignment(points @ rotation)
    assert is_along_axes(left_over, 2) and np.linalg.det(left_over) == pytest.approx(1)


@pytest.mark.parametrize(("noise", "degrees"), [(0, 0), (0.004, 0), (0.002, 2)])
def test_a_floor_is_removed_and_the_box_on_it_stays(noise, degrees):
    rng, sides = np.random.default_rng(0), np.array([1, 0.6, 0.4])
    solid = box(sides, 1000, 0)
    solid = (solid - solid.min(axis=0)) / np.ptp(solid, axis=0) * sides
    floor = rng.uniform(-1.5, 1.5, (4000, 3)) * [1, 0, 1] + rng.normal(0, noise, (4000, 3))
    scene = Rotation.from_euler("z", degrees, degrees=True).apply(np.vstack([solid, floor]))
    kept = above_floor(scene, 1024)
    np.testing.assert_allclose(np.ptp(kept, axis=0) / 2, sides, atol=0.03)


def test_a_bare_floor_is_kept():
    floor = np.random.default_rng(0).random((200, 3)) * [1, 0, 1]
    np.testing.assert_array_equal(above_floor(floor, 1024), floor)


def test_only_a_symmetric_shape_is_resampled():
    sphere = spheres(1, 1024)
    lopsided = (sphere + 0.8 * sphere[..., 1:2] ** 2) / 1.5
    assert scanning.mirror_image(torch.cat([sphere, lopsided]))[1].tolist() == [[True], [False]]
    assert torch.equal(scanning.resampled(lopsided), lopsided)
    again = scanning.resampled(sphere)
    assert 0.4 < (again != sphere).any(dim=-1).float().mean() < 0.6
    torch.testing.assert_close(again.norm(dim=-1), sphere.norm(dim=-1))


def test_one_side_of_a_sphere_is_about_a_hemisphere():
    seen = scanning.seen_from_one_side(spheres(8))
    assert seen.shape == (8, 512, 3)
    assert seen.mean(dim=1).norm(dim=-1).median() == pytest.approx(0.5, abs=0.15)
    assert seen.norm(dim=-1).median() == pytest.approx(1, abs=0.01)


def test_filling_keeps_the_points_and_adds_distinct_ones_near_them():
    few = spheres(1, 200)
    many = scanning.filled(few, 512)[0]
    assert torch.equal(many[:200], few[0]) and len(many.unique(dim=0)) > 500
    assert KDTree(few[0]).query(many)[0].max() < 0.25


def test_a_view_counts_as_tipped_over_unless_its_top_is_up():
    points = spheres(40, 128) * 0.1
    points[:, 0] = torch.tensor([0, 1.0, 0])
    settings = Augmentation(**NOTHING | {"any_axis": 0.5, "any_rotation": 0.5, "slanted": 0.5})
    views = augmented(points, torch.zeros(40).long(), 2, settings, np.random.default_rng(0))
    centred = (views.points - views.points.median(dim=1, keepdim=True).values).numpy()
    tips = centred[np.arange(40), np.linalg.norm(centred, axis=-1).argmax(axis=1)]
    heights, is_upright = normalize(torch.from_numpy(tips))[:, 1], views.answers[:, 0] == 1
    assert heights[is_upright].min() > 0.7 and heights[~is_upright].max() < 0.9
    assert views.answers[~is_upright, -1].tolist() == [1] * int((~is_upright).sum())


def test_every_change_at_once_leaves_even_degenerate_shapes_finite():
    points = spheres(4, 128) * torch.tensor([[1, 1, 1], [1, 0, 1], [1, 0, 0], [0, 0, 0]])[:, None]
    settings = Augmentation(**dict.fromkeys(NOTHING, 1.0))
    views = augmented(points, torch.arange(4), 4, settings, np.random.default_rng(0))
    assert views.points.shape == (8, 128, 3) and views.points.isfinite().all()
    torch.testing.assert_close(views.answers.sum(dim=1), torch.ones(8))
    assert views.answers[4:, -2].min() >= 0.49


@pytest.mark.parametrize(("shapes", "least", "most"), [(5, 0, 0), (1000, 0.005, 0.03)])
def test_few_known_shapes_are_called_unknown_however_few_validate(shapes, least, most):
    arguments = {"width": 32, "depth": 1}
    branch = {"encoder": "skelight.nets.PatchPyramid", "encoder_args": arguments, "any_pose": True}
    model, scores = ClassifierModel(branch, None, ["a", "b"]), np.array([2.0, 0])
    known = [
        Evidence(scores[None], Recognition(scores, novelty, UP))
        for novelty in np.random.default_rng(0).normal(-5, 1, shapes + 2000)
    ]
    model.calibrate(known[:shapes], np.zeros(shapes, int))
    assert (
        least <= np.mean([model.ranked(new)[0][0] == "unknown" for new in known[shapes:]]) <= most
    )
    novel = Evidence(scores[None], Recognition(scores, 1, UP))
    assert [label for label, _ in model.ranked(novel)] == ["unknown", "a", "b"]
