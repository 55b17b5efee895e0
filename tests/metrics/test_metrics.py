import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from skelight import Skeleton
from skelight.medial.sweep import sweep
from skelight.metrics import medial as metrics
from tests.support.known import capsule


def test_chamfer_and_f1_by_hand():
    points, nodes = (
        np.array([[0, 0, 0], [1, 0, 0], [3, 0, 0.0]]),
        np.array([[0, 0, 0.0], [5, 0, 0]]),
    )
    assert metrics.chamfer(points, nodes) == pytest.approx(3 / 3 + 2 / 2)
    assert metrics.chamfer(points, nodes, squared=True) == pytest.approx(5 / 3 + 4 / 2)
    assert metrics.f1_score(points, nodes, 1.5) == pytest.approx(2 * (2 / 3) * 0.5 / (2 / 3 + 0.5))
    assert metrics.f1_score(points, nodes + 9) == 0


@pytest.mark.parametrize("wrong_by", [0, 0.05, -0.05])
def test_a_capsules_error_is_twice_the_error_of_its_radius(wrong_by):
    skeleton = Skeleton([[0, 0, -0.7], [0, 0, 0.7]], [0.3 + wrong_by] * 2, [[0, 1]])
    error = metrics.reconstruction_error(capsule(0.3, 0.7)[0], skeleton)
    assert error == pytest.approx(2 * abs(wrong_by), abs=2e-4)


@given(seed=st.integers(0, 999))
def test_the_sweep_leaves_no_part_of_a_face_bare(seed):
    rng = np.random.default_rng(seed)
    skeleton = Skeleton(rng.random((3, 3)), rng.random(3), [[0, 1], [1, 2], [0, 2]], [[0, 1, 2]])
    blends = sweep(skeleton, 0.05)
    np.testing.assert_allclose(blends.sum(axis=1), 1)
    inside = rng.dirichlet(np.ones(3), 200) @ skeleton.nodes
    assert cdist(inside, blends @ skeleton.nodes).min(axis=1).max() < 0.05


def test_axis_offsets_from_a_sampled_line_and_plane():
    rng = np.random.default_rng(0)
    line = rng.uniform(-1, 1, (8000, 4)) * [0, 0, 1, 0] + [0, 0, 0, 0.2]
    plane = rng.uniform(-1, 1, (8000, 4)) * [1, 1, 0, 0] + [0, 0, 0, 0.05]
    nodes = rng.uniform(-0.1, 0.1, (100, 3))
    exact = np.linalg.norm(nodes[:, :2], axis=1) / 0.2
    np.testing.assert_allclose(metrics.axis_offsets(nodes, line), exact, atol=1e-3)
    excess = metrics.axis_offsets(nodes, plane) - np.abs(nodes[:, 2]) / 0.05
    assert excess.min() > -1e-6 and np.median(excess) < 1e-6
