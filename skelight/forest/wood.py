"""Which traced nodes are wood, how thick the unseen ones are, and which branch each is on.

Every function takes `parents` (M,), in which each node comes after its parent and the root is 0.
"""

import numpy as np

from skelight.forest.limbs import Nodes
from skelight.forest.settings import ForestSettings
from skelight.runtime.jit import compiled

_TWIG = 0.015  # of the trunk's radius: a twig ends in a bud, not in a point
_MOST_SCALING = 1.5  # of an inferred radius over the expected one
_MOST_OVER_EXPECTED = 2.0  # a thicker fit is the shell of a clump of leaves, or a curved frond
_ALL_AROUND = 0.8  # of the circumference: a fit seen so well is believed anyway, as on a stub


def carried_lengths(nodes: Nodes) -> np.ndarray:
    """(M,) the length of all that grows from each node, its own edge and its foliage included."""
    edges = nodes.centres - nodes.centres[nodes.parents.clip(0)]
    return _subtree_sums(nodes.parents, np.linalg.norm(edges, axis=1))


def wood_nodes(
    nodes: Nodes,
    thicknesses: np.ndarray,
    trunk: int,
    scatters: np.ndarray,
    settings: ForestSettings,
) -> tuple[np.ndarray, np.ndarray]:
    """Which nodes are wood, (M,), and which show it in their points and not foliage, (M,).

    Wood is the rooted subtree with the most evidence, so along any path it turns to foliage once.
    The first `trunk` nodes are wood. `thicknesses` (M,) are the expected radii over the trunk's,
    and `scatters` are the sphericities of the points off the trunk.
    """
    is_wood = np.ones(len(thicknesses), bool)
    if trunk == len(is_wood) or not len(scatters):
        return is_wood, is_wood
    if scatters.mean() < nodes.isolation[trunk:].mean() + settings.leafy_margin:
        return is_wood, is_wood
    merits = nodes.isolation - settings.least_isolation
    is_visible = merits + merits[nodes.parents] > 0
    is_visible[:trunk] = True
    merits[:trunk] = merits[thicknesses > settings.least_hidden] = np.inf
    return _best_subtree(nodes.parents, merits, 1 - settings.least_isolation), is_visible


def pipe_radii(loads: np.ndarray, radius: float) -> np.ndarray:
    """(M,) by the pipe model (Shinozaki et al., 1964), for a trunk of that `radius`.

    The area of a section goes by the `loads` (M,) that it carries. So the volume hardly depends on
    how many twigs were traced, or on whether a limb was traced as one strand or as several.
    """
    return radius * (_TWIG + (1 - _TWIG) * np.sqrt(loads / loads[0]))


def drop_implausible(nodes: Nodes, expected: np.ndarray, trunk: int, noise: float) -> None:
    """Forget the limbs' fits that are far thicker than `expected` (M,), and not seen all around."""
    is_false = (nodes.radii > _MOST_OVER_EXPECTED * expected + noise) & (nodes.seen < _ALL_AROUND)
    is_false[:trunk] = False
    for column in (nodes.radii, nodes.residuals, nodes.seen):
        column[is_false] = 0


def branch_numbers(parents: np.ndarray, merits: np.ndarray, apex: int) -> np.ndarray:
    """(M,) each node's branch, which runs on into the child with the highest of `merits` (M,).

    The trunk ends at the node `apex`.
    """
    children = np.lexsort((-merits[1:], parents[1:])) + 1
    is_heir = np.zeros(len(parents), bool)
    is_heir[children[np.diff(parents[children], prepend=-1) != 0]] = True
    firsts = np.where(is_heir & (parents != apex), parents, np.arange(len(parents)))
    while (firsts != firsts[firsts]).any():
        firsts = firsts[firsts]
    return np.unique(firsts, return_inverse=True)[1]


@compiled()
def _subtree_sums(parents: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = values.copy()
    for node in range(len(parents) - 1, 0, -1):
        sums[parents[node]] += sums[node]
    return sums


@compiled()
def _best_subtree(parents: np.ndarray, merits: np.ndarray, fork_cost: float) -> np.ndarray:
    """Prize-collecting pruning. A side branch must also pay `fork_cost`."""
    gains = merits.copy()
    for node in range(len(parents) - 1, 0, -1):
        gains[node] -= fork_cost * (parents[node] != node - 1)
        gains[parents[node]] += max(gains[node], 0.0)
    kept = gains > 0
    for node in range(1, len(parents)):
        kept[node] &= kept[parents[node]]
    return kept


@compiled()
def fill_radii(
    parents: np.ndarray, known: np.ndarray, expected: np.ndarray, trunk: int
) -> np.ndarray:
    """(M,) the `known` radii, with each 0 among them replaced by the `expected` one.

    Along a limb it is scaled to run on from the last known radius, and towards the next, within
    `_MOST_SCALING`. The first `trunk` nodes are all known.
    """
    radii = known.copy()
    for node in range(1, len(parents)):
        parent = parents[node]
        if known[node] == 0:
            scale = radii[parent] / expected[parent] if trunk <= parent == node - 1 else 1.0
            radii[node] = min(min(scale, _MOST_SCALING) * expected[node], radii[parent])
    beyond = np.zeros(len(parents))
    for node in range(len(parents) - 1, 0, -1):
        if known[node] == 0:
            radii[node] = max(radii[node], min(beyond[node], _MOST_SCALING * expected[node]))
        passed = beyond[node] if known[node] == 0 else known[node]
        beyond[parents[node]] = max(beyond[parents[node]], passed)
    return radii
