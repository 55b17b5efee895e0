import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from skelight.geometry.balls import deepest_balls
from skelight.geometry.mesh_sampling import sample_surface
from skelight.geometry.neighbours import knn
from skelight.geometry.routes import has_torch_cluster
from skelight.geometry.sampling import kmeans, sample
from skelight.geometry.simplices import closest_blends

needs_extra = pytest.mark.skipif(not has_torch_cluster(), reason="torch-cluster is not installed")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
routes = pytest.mark.parametrize(
    ("route", "device"),
    [
        ("compiled", "cpu"),
        ("torch", "cpu"),
        pytest.param("torch_cluster", "cpu", marks=needs_extra),
        pytest.param(None, "cuda", marks=needs_gpu),
    ],
)
seeds = st.integers(0, 10_000)


def clouds(seed, *shape):
    return torch.from_numpy(np.random.default_rng(seed).normal(size=shape)).float()


def assert_nearest(points, queries, found):
    for cloud, asked, rows in zip(points, queries, found.cpu().numpy(), strict=True):
        distances = cdist(asked, cloud)
        expected = np.sort(distances)[:, : rows.shape[1]]
        np.testing.assert_allclose(np.take_along_axis(distances, rows, 1), expected, atol=2e-3)
        assert all(len(set(row)) == len(row) for row in rows)


@routes
@given(seed=seeds, size=st.integers(1, 300), k=st.integers(1, 90), width=st.sampled_from([3, 24]))
def test_knn_matches_a_full_sort(route, device, seed, size, k, width):
    points, queries = clouds(seed, 2, size, width), clouds(seed + 1, 2, 17, width)
    found = knn(points.to(device), k, queries.to(device), route)
    assert found.shape == (2, 17, min(k, size))
    assert_nearest(points, queries, found)


@routes
def test_knn_far_from_the_origin(route, device):
    points = clouds(0, 1, 500, 3).double() + 5e6
    assert_nearest(points, points, knn(points.to(device), 8, route=route))


def test_knn_on_a_grid_of_ties():
    points = torch.cartesian_prod(*[torch.arange(6.0)] * 3).repeat(2, 1)[None]
    assert_nearest(points, points, knn(points, 20))


def test_knn_on_a_cloud_large_enough_for_the_tree():
    points, queries = clouds(0, 1, 20_000, 3), clouds(1, 1, 600, 3)
    assert_nearest(points, queries, knn(points, 5, queries))


def test_threads_do_not_change_the_answer():
    points = clouds(0, 4, 300, 3)
    alone = knn(points, 9), sample(points, 50, "farthest")
    torch.set_num_threads(3)
    together = knn(points, 9), sample(points, 50, "farthest")
    torch.set_num_threads(1)
    assert all(map(torch.equal, alone, together, strict=False))


@routes
@given(seed=seeds, size=st.integers(2, 200), count=st.integers(1, 40))
def test_farthest_points_match_the_definition(route, device, seed, size, count):
    points = clouds(seed, 2, size, 3)
    found = sample(points.to(device), count, "farthest", route=route)
    for cloud, row in zip(points, found, strict=True):
        expected = [0]
        while len(expected) < min(count, size):
            expected.append(cdist(cloud, cloud[expected]).min(axis=1).argmax())
        assert row.tolist() == expected


@pytest.mark.parametrize("method", ["random", "farthest", "cluster_knn"])
@given(seed=seeds, count=st.integers(1, 70))
def test_samples_are_distinct_and_ignore_the_global_seed(method, seed, count):
    points = clouds(seed, 2, 30, 3).repeat(1, 2, 1)
    first = sample(points, count, method)
    torch.manual_seed(seed)
    assert torch.equal(first, sample(points, count, method))
    assert all(len(set(row.tolist())) == min(count, 60) for row in first)


def test_cluster_sampling_takes_the_middle_of_each_blob():
    middles = 10 * torch.eye(3)
    blobs = middles[:, None] + clouds(0, 3, 40, 3) * 0.3
    points = torch.cat([blobs, 2 * middles[:, None] - blobs, middles[:, None]], 1).view(1, -1, 3)
    assert sorted(sample(points, 3, "cluster_knn")[0].tolist()) == [80, 161, 242]
    assert cdist(middles, kmeans(points, 3)[0][0]).min(axis=1).max() < 1e-4


def test_meshes_are_sampled_by_area():
    vertices = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [3, 0, 1], [0, 1, 1.0]])
    points = sample_surface(vertices, np.array([[0, 1, 2], [3, 4, 5]]), 20_000)
    assert points[:, 2].mean() == pytest.approx(0.75, abs=0.01)
    np.testing.assert_allclose(points[points[:, 2] == 1].mean(axis=0), [1, 1 / 3, 1], atol=0.02)


@given(seed=seeds)
def test_deepest_balls_match_a_full_table(seed):
    points, balls = clouds(seed, 40, 3).double().numpy(), clouds(seed + 1, 70, 4).abs().numpy()
    expected = (cdist(points, balls[:, :3]) - balls[:, 3]).min(axis=1)
    np.testing.assert_allclose(deepest_balls(points, balls)[0], expected, atol=1e-5)


@given(seed=seeds)
def test_closest_blends_match_a_fine_grid(seed):
    points = clouds(seed, 30, 3).double().numpy()
    balls = clouds(seed + 1, 7, 4).double().numpy()
    balls[:, 3] = np.abs(balls[:, 3])
    simplices = np.array([[0, 1, 2], [1, 2, 3], [4, 5, 5], [6, 6, 6]])
    grid = np.array([(i, j, 80 - i - j) for i in range(81) for j in range(81 - i)]) / 80
    swept = (grid @ balls[simplices]).reshape(-1, 4)
    expected = (cdist(points, swept[:, :3]) - swept[:, 3]).min(axis=1)
    chosen, weights = closest_blends(points, balls, simplices)
    blended = np.einsum("nk,nkc->nc", weights, balls[simplices[chosen]])
    found = np.linalg.norm(blended[:, :3] - points, axis=1) - blended[:, 3]
    assert weights.min() >= -1e-12
    assert (found <= expected + 1e-7).all() and (found > expected - 0.05).all()


@routes
@pytest.mark.parametrize("k", [2, 20])
def test_knn_of_a_cloud_large_enough_to_search_in_groups(route, device, k):
    points = clouds(k, 2, 400, 24)
    assert_nearest(points, points, knn(points.to(device), k, route=route))
