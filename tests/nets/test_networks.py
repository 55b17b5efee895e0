import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from skelight import nets
from skelight.medial.heads import ConvexHead
from skelight.medial.point_network import PointNetwork
from skelight.nets.aggregation import pool_neighbours
from skelight.nets.attention import AttentionBlock, locality_bias, normed
from skelight.nets.patches import pyramid
from tests.support.edge_conv_twin import on_edge_conv


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("reduction", ["max", "sum"])
def test_outputs_and_gradients_agree_with_edge_conv(reduction):
    arguments = {"reduction": reduction, "neighbours": 8}
    network = PointNetwork("skelight.nets.DynamicGraphEncoder", arguments, "convex", 12)
    twin, points = on_edge_conv(network), torch.rand(2, 60, 3)
    ours, theirs = network(points).balls, twin(points).balls
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)
    direction = torch.randn_like(ours)
    (ours * direction).sum().backward()
    (theirs * direction).sum().backward()
    for mine, other in zip(network.parameters(), twin.parameters(), strict=True):
        assert (mine.grad - other.grad).norm() <= 1e-3 * other.grad.norm() + 1e-5


@pytest.mark.parametrize("route", ["compiled", "torch"])
@given(seed=st.integers(0, 999), width=st.integers(1, 40), k=st.integers(1, 9))
def test_pooling_matches_indexing(route, seed, width, k):
    torch.manual_seed(seed)
    values, neighbours = torch.randn(2, 15, width, requires_grad=True), torch.randint(15, (2, 7, k))
    pooled = pool_neighbours(values, neighbours, "max", route)
    expected = torch.stack([values[b][neighbours[b]].max(dim=1).values for b in range(2)])
    direction = torch.randn_like(pooled)
    assert torch.equal(pooled, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(y, values, direction) for y in (pooled, expected))
    )


@pytest.mark.parametrize("name", nets.__all__)
@pytest.mark.parametrize("count", [16, 300])
def test_encoders_keep_the_contract_and_ignore_the_rest_of_the_batch(name, count):
    encoder, points = getattr(nets, name)().eval(), torch.rand(3, count, 3)
    features = encoder(points)
    assert features.shape == (3, count, encoder.out_channels)
    torch.testing.assert_close(features[1:2], encoder(points[1:2]), atol=1e-4, rtol=1e-3)


def test_convex_centres_stay_in_the_hull():
    points = torch.randn(1, 80, 3)
    spheres = PointNetwork("skelight.nets.PointNetEncoder", {}, "convex", 20)(points)
    assert (Delaunay(points[0]).find_simplex(spheres.centres[0].detach()) >= 0).all()
    assert (spheres.radii > 0).all()


def test_patches_find_the_normal_of_a_plane():
    normal = torch.tensor([1.0, 2.0, 2.0]) / 3
    points = torch.randn(1, 500, 3)
    points -= (points @ normal)[..., None] * normal
    for level in pyramid(points):
        typical = level.normal[0].median(dim=0).values
        torch.testing.assert_close(typical, torch.outer(normal, normal), atol=0.02, rtol=0)


@pytest.mark.parametrize("head", ["convex", "balls"])
def test_mixed_precision_keeps_geometry_in_float32(head):
    network = PointNetwork("skelight.nets.DynamicGraphEncoder", {"widths": [8, 8]}, head, 10)
    with torch.autocast("cpu", torch.bfloat16):
        assert network(torch.rand(2, 64, 3)).balls.dtype == torch.float32


def test_instance_norm_ignores_the_clouds_scale_where_batch_norm_does_not():
    points, differences = torch.rand(1, 200, 3), {}
    for norm in ("instance", "batch"):
        network = PointNetwork("skelight.nets.DynamicGraphEncoder", {}, "convex", 8, {"norm": norm})
        encoder = network.eval().encoder
        differences[norm] = (encoder(4 * points) - encoder(8 * points)).abs().mean()
    assert differences["instance"] < 0.01 < differences["batch"]


def test_sinkhorn_steps_share_the_points_among_the_nodes():
    points, covered = torch.rand(1, 300, 3), []
    for steps in (0, 30):
        torch.manual_seed(0)
        head = ConvexHead(3, 20, sharpness=2, sinkhorn_steps=steps)
        covered.append(head(points, points).centres.mean(dim=1) - points.mean(dim=1))
    # If every point has the same total weight, the nodes' mean is the points' mean.
    assert covered[1].norm() < 1e-4 < 0.01 < covered[0].norm()


def test_attention_matches_its_formula():
    block, tokens, positions = AttentionBlock(64, 2, True), torch.randn(5, 64), torch.randn(5, 3)
    torch.nn.init.eye_(block.merge.weight)
    bias = locality_bias(positions[None], tokens[None], 3.0)
    inputs, (to_key, to_value) = normed(tokens), positions @ block.position_encoding
    queries, keys = block.queries(inputs), block.keys(inputs) + to_key
    heads = [
        (queries[:, own] @ keys[:, own].T / 32**0.5 - slope * torch.cdist(positions, positions))
        .softmax(dim=1)
        .matmul((block.values(inputs) + to_value)[:, own])
        for own, slope in ((slice(32), 0), (slice(32, 64), 3))
    ]
    expected = tokens + torch.cat(heads, dim=1) - to_value
    torch.testing.assert_close(block(tokens[None], positions[None], bias)[0], expected)
