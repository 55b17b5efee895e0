"""Graph-SENet's topology module (section 2.3). Adjacency matrices are (B, M, M) booleans."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skelight.geometry.neighbours import knn
from skelight.medial.losses import DIAGONALS

_NEAR_NODES = 7
_LINK_LOGIT = 0.8
_MOST_DIRECTIONS = 4


def prior_links(points: Tensor, centres: Tensor) -> Tensor:
    """The initial graph of `centres` (B, M, 3) for `points` (B, N, 3).

    It links each node with its nearest node, and the two nodes that are nearest to each point.
    """
    pairs = torch.cat([knn(centres, 2), knn(centres, 2, points)], dim=1)
    return _adjacency(pairs[..., 0], pairs[..., -1], centres.shape[1])


def near_pairs(centres: Tensor) -> Tensor:
    """Pairs in which one node is among the other's seven nearest."""
    near = knn(centres, _NEAR_NODES + 1)
    own = torch.arange(centres.shape[1], device=centres.device)[:, None].expand_as(near)
    return _adjacency(own.flatten(1), near.flatten(1), centres.shape[1])


def known_pairs(priors: Tensor, near: Tensor) -> Tensor:
    """The mask of Eq. 14: prior links are known to exist, and far pairs not to."""
    return (priors | ~near) & ~_diagonal(priors)


def link_loss(logits: Tensor, priors: Tensor, known: Tensor) -> Tensor:
    """Eq. 14, with its "1 minus" outside the sigmoid, and xi as negatives over positives."""
    balance = (known & ~priors).sum().clamp_min(1) / priors.sum().clamp_min(1)
    losses = functional.binary_cross_entropy_with_logits(
        logits, priors.float(), pos_weight=balance, reduction="none"
    )
    return (losses * known).sum() / known.sum()


def link_f1(logits: Tensor, priors: Tensor, known: Tensor) -> Tensor:
    """How well the logits recover the known pairs. No true links exist to compare with."""
    found = (logits > _LINK_LOGIT) & known
    return 2 * (found & priors).sum() / (found.sum() + priors.sum()).clamp_min(1)


def predicted_links(logits: Tensor, priors: Tensor, near: Tensor) -> Tensor:
    """The prior links, and the near pairs whose logit is above the threshold."""
    sure = (logits > _LINK_LOGIT) & near
    return priors | sure | sure.mT


def prune_by_direction(adjacency: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Algorithm 1 on one (M, M) graph: in turn, cut off each node with links into 5 octants."""
    octants = ((centres[None] - centres[:, None]) @ DIAGONALS.numpy().T).argmax(axis=2)
    adjacency = adjacency.copy()
    for node in range(len(centres)):
        if len(set(octants[node, adjacency[node]])) > _MOST_DIRECTIONS:
            adjacency[node, :] = adjacency[:, node] = False
    return adjacency


def edges_of(adjacency: np.ndarray) -> np.ndarray:
    """(E, 2) ascending pairs."""
    return np.argwhere(np.triu(adjacency, 1))


def adjacency_of(edges: np.ndarray, nodes: int) -> np.ndarray:
    """(M, M) the inverse of `edges_of`."""
    adjacency = np.zeros((nodes, nodes), bool)
    adjacency[tuple(edges.T)] = True
    return adjacency | adjacency.T


def triangles_of(adjacency: np.ndarray) -> np.ndarray:
    """(F, 3) the 3-cliques, each ascending."""
    later, edges = np.triu(adjacency, 1), edges_of(adjacency)
    edge, third = np.nonzero(later[edges[:, 0]] & later[edges[:, 1]])
    return np.column_stack([edges[edge], third])


def _adjacency(first: Tensor, second: Tensor, nodes: int) -> Tensor:
    links = torch.zeros(len(first), nodes * nodes, dtype=torch.bool, device=first.device)
    links = links.scatter(1, first * nodes + second, True).view(-1, nodes, nodes)
    return (links | links.mT) & ~_diagonal(links)


def _diagonal(adjacency: Tensor) -> Tensor:
    return torch.eye(adjacency.shape[1], dtype=torch.bool, device=adjacency.device)
