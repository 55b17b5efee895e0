"""The sampling and the geodesic kernels of `ObjectEncoder`."""

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skelight.geometry.neighbours import gather, knn
from skelight.geometry.sampling import sample
from skelight.nets.object_encoder import community_distances, geodesic_kernels, hard_core_sample
from tests.support.known import box


def cloud(points):
    return torch.from_numpy(np.random.default_rng(0).permutation(points)).float()[None]


@pytest.mark.parametrize("count", [64, 384])
def test_a_hard_core_sample_covers_nearly_as_well_as_farthest_points(count):
    points = cloud(box([1, 0.7, 0.4], 1024, 0))
    ours, best, random = (
        KDTree(chosen[0, :count]).query(points[0])[0].max()
        for chosen in (
            hard_core_sample(points, 384),
            gather(points, sample(points, count, "farthest")),
            points,
        )
    )
    assert ours < min(2 * best, random)


def test_geodesics_follow_an_arc_instead_of_crossing_its_gap():
    angles = torch.linspace(0, 1.5 * torch.pi, 300)
    arc = torch.stack([angles.cos(), angles.sin(), 0 * angles], dim=1)[None]
    geodesic, straight = community_distances(arc, knn(arc, 4), arc[:, ::23])
    along = (angles[::23, None] - angles[::23]).abs()
    torch.testing.assert_close(geodesic[0], along, rtol=0.01, atol=1e-6)
    torch.testing.assert_close(straight[0], 2 * (along / 2).sin())


def test_no_pose_or_size_changes_the_kernels():
    points = cloud(box([1, 0.7, 0.4], 200, 0))
    moved = 3 * points @ torch.from_numpy(Rotation.random(rng=0).as_matrix()).float() + 1
    ours, theirs = (geodesic_kernels(own, knn(own, 6), own[:, :32]) for own in (points, moved))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4)
