from itertools import combinations, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from skelight.medial import links, losses
from skelight.medial.heads import Spheres

seeds = st.integers(0, 10_000)


def scene(seed):
    rng = np.random.default_rng(seed)
    points, centres, radii = rng.random((50, 3)), rng.random((14, 3)), rng.uniform(0.1, 0.7, 14)
    spheres = Spheres(torch.tensor(centres)[None], torch.tensor(radii)[None])
    return points, centres, radii, torch.tensor(points)[None], spheres


@given(seed=seeds)
def test_the_four_losses_match_their_equations(seed):
    points, centres, radii, cloud, spheres = scene(seed)
    apart = cdist(points, centres)
    eq5 = np.abs(apart.min(1) - radii[apart.argmin(1)]).mean() + np.abs(apart.min(0) - radii).mean()
    corners = np.array(list(product((-1, 1), repeat=3))) / np.sqrt(3)
    to_samples = cdist(
        points, [c + r * d for c, r in zip(centres, radii, strict=True) for d in corners]
    )
    spacings = []
    for node, radius in enumerate(radii):
        others = np.delete(cdist(centres, centres)[node], node)
        if (others < radius).sum() > 2:
            spacings.append(others.min())
    assert losses.point_to_sphere_loss(cloud, spheres).item() == pytest.approx(eq5)
    eq6 = to_samples.min(0).mean() + to_samples.min(1).mean()
    assert losses.sampling_loss(cloud, spheres).item() == pytest.approx(eq6)
    assert losses.radius_loss(spheres).item() == pytest.approx(-radii.mean())
    assert losses.uniformity_loss(spheres, 2).item() == pytest.approx(
        np.var(spacings or 0), abs=1e-7
    )


def test_coincident_centres_have_finite_gradients():
    centres = torch.zeros(1, 5, 3, requires_grad=True)
    spheres, points = Spheres(centres, torch.ones(1, 5)), torch.zeros(1, 9, 3)
    (losses.uniformity_loss(spheres, 2) + losses.point_to_sphere_loss(points, spheres)).backward()
    assert centres.grad.isfinite().all()


@given(seed=seeds)
def test_priors_are_nearest_nodes_and_each_points_two_nearest(seed):
    points, centres, _, cloud, spheres = scene(seed)
    nearest_two = cdist(np.vstack([points, centres]), centres).argsort(axis=1)[:, :2]
    found = links.prior_links(cloud, spheres.centres)[0].numpy()
    assert set(map(tuple, links.edges_of(found))) == set(map(tuple, np.sort(nearest_two)))
    cliques = [t for t in combinations(range(14), 3) if all(found[p] for p in combinations(t, 2))]
    assert list(map(tuple, links.triangles_of(found))) == cliques


@given(seed=seeds)
def test_the_link_loss_is_masked_and_balanced(seed):
    _, centres, _, cloud, spheres = scene(seed)
    logits = np.random.default_rng(seed).normal(size=(14, 14))
    priors = links.prior_links(cloud, spheres.centres)
    rank = cdist(centres, centres).argsort(axis=1).argsort(axis=1)
    positive = priors[0].numpy()
    negative = (rank > 7) & (rank.T > 7) & ~positive
    chance = 1 / (1 + np.exp(-logits))
    total = -negative.sum() * np.log(chance[positive]).mean() - np.log(1 - chance[negative]).sum()
    known = links.known_pairs(priors, links.near_pairs(spheres.centres))
    loss = links.link_loss(torch.tensor(logits).float()[None], priors, known)
    assert loss.item() == pytest.approx(total / (positive | negative).sum(), rel=1e-4)


@given(seed=seeds)
def test_algorithm_1_matches_a_count_of_octants(seed):
    rng = np.random.default_rng(seed)
    centres, adjacency = rng.normal(size=(20, 3)), np.triu(rng.random((20, 20)) < 0.4, 1)
    edges = set(map(tuple, np.argwhere(adjacency)))
    for node in range(20):
        others = [a + b - node for a, b in edges if node in (a, b)]
        if len({tuple(centres[other] > centres[node]) for other in others}) > 4:
            edges = {edge for edge in edges if node not in edge}
    pruned = links.prune_by_direction(adjacency | adjacency.T, centres)
    assert set(map(tuple, links.edges_of(pruned))) == edges
