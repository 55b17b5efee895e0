import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skelight import Cloud, SkelightError
from skelight.geometry.preparation import Preprocessing, prepare
from tests.support.known import box, capsule

SETTINGS = Preprocessing(points=300)


@given(
    seed=st.integers(0, 999),
    unit=st.sampled_from([1e-3, 0.3048, 1000]),
    offset=st.sampled_from([0, 7.7, 5e5]),
    sampler=st.sampled_from(["random", "farthest", "cluster_knn"]),
)
def test_unit_offset_order_and_repeats_do_not_matter(seed, unit, offset, sampler):
    settings, points = Preprocessing(300, sampler), box([1, 0.5, 0.2], 3000, seed).round(3)
    other = (np.random.default_rng(seed).permutation(np.vstack([points, points])) + offset) * unit
    clean, changed = prepare(Cloud(points), settings), prepare(Cloud(other), settings)
    np.testing.assert_array_equal(clean.points, changed.points)
    restored = changed.frame.centre + changed.frame.scale * changed.points.astype(float)
    np.testing.assert_allclose(restored, other[changed.source], rtol=0, atol=2e-4 * unit)


def test_strays_go_and_a_sparse_cord_stays():
    body = box([0.3, 0.3, 0.3], 1900)
    cord = np.linspace([0, 0, 0.32], [0, 0, 1.7], 25)
    strays = np.array([[2, 2, 2], [-1e7, 0, 0], [0, 3, 0], [0, 3, 0.01]])
    prepared = prepare(Cloud(np.vstack([body, cord, strays])), Preprocessing())
    assert sorted(prepared.source) == list(range(1925))
    assert prepared.frame.scale == pytest.approx(1)


def test_a_cord_of_scattered_points_stays_and_strays_around_it_go():
    rng = np.random.default_rng(0)
    cord = np.outer([0.45, 0.6, 0.62, 0.8, 0.93, 1.1, 1.3, 1.42], [0, 0, 1])
    strays = rng.uniform(-3, 3, (30, 3))
    far_line = cord + [4, 0, 0]
    points = np.vstack([box([0.3, 0.3, 0.3], 1900), rng.normal(cord, 0.002), strays, far_line])
    assert sorted(prepare(Cloud(points), Preprocessing()).source) == list(range(1908))


def test_a_second_object_stays():
    points = np.vstack([capsule(0.1, 0.5, 1500)[0], capsule(0.05, 0.1, 100)[0] + 3])
    assert len(prepare(Cloud(points), Preprocessing()).points) >= 1599


def test_a_depth_images_empty_pixels_do_not_hide_the_object():
    points = np.vstack([np.zeros((100_000, 3)), box([0.2, 0.2, 0.4], 900) + [0, 0, 3]])
    prepared = prepare(Cloud(points), Preprocessing())
    np.testing.assert_allclose(prepared.frame.centre, [0, 0, 3], atol=1e-9)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.empty((0, 3)), "no points"),
        (np.ones((50, 2)), "x, y, z"),
        (np.full((50, 3), np.nan), "finite"),
        (np.ones((1, 3)), "distinct points, but there are 1"),
        (np.ones((500, 3)), "distinct points, but there are 1"),
        (np.eye(3), "distinct points, but there are 3"),
    ],
)
def test_hopeless_clouds_are_refused(points, cause):
    with pytest.raises(SkelightError, match=cause):
        prepare(Cloud(points), SETTINGS)


def test_dropping_a_vertex_keeps_faces_and_labels_in_step():
    points = np.array([[np.nan, 0, 0], [0, 0, 0], [1, 0, 0], [0, 1, 0]])
    cloud = Cloud(points, np.array([[0, 1, 2], [1, 2, 3]]), {"labels": np.arange(4)})
    assert cloud.faces.tolist() == [[0, 1, 2]]
    assert cloud.attributes["labels"].tolist() == [1, 2, 3]
