"""The graph that the steps from votes to a skeleton hand on."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

_ROUGH, _ROUGHEST = 0.3, 1.5  # the votes' errors in a noisy scan, and the most that count
_NOISE_SHARE, _NOISE_SIZES = 0.035, 12.0  # the noise scale at that roughness is the lesser of these


@dataclass(frozen=True)
class SkeletonGraph:
    """Nodes on the axis, and their links.

    Attributes:
        centres: (M, 3).
        radii: (M,).
        sizes: (M,) the finest detail that can be told there: the radius, or the points' spacing.
        directions: (M, 3) as voted, with either sign.
        weights: (M,) the precision of the centre.
        support: (M,) points that vouch for the node; 0 where it bridges a gap.
        reaches: (M, 2) how far its votes extend against and along its direction.
        tip_probabilities: (M,) the network's probability that a branch truly ends there.
        errors: (M,) how far it expects its votes to miss, in radii or so.
        edges: (E, 2).
    """

    centres: np.ndarray
    radii: np.ndarray
    sizes: np.ndarray
    directions: np.ndarray
    weights: np.ndarray
    support: np.ndarray
    reaches: np.ndarray
    tip_probabilities: np.ndarray
    errors: np.ndarray
    edges: np.ndarray

    @classmethod
    def plain(cls, centres: np.ndarray, radii: np.ndarray, edges: np.ndarray) -> SkeletonGraph:
        """A graph that is known without votes."""
        ones, zeros = np.ones(len(radii)), 0 * centres
        return cls(
            centres, radii, radii, zeros, ones, ones, zeros[:, :2], 0 * ones, 0 * ones, edges
        )

    @classmethod
    def concatenated(cls, graphs: list[SkeletonGraph]) -> SkeletonGraph:
        """The graphs' nodes and edges, one graph after another."""
        firsts = np.cumsum([0, *map(len, graphs[:-1])])
        edges = [graph.edges + first for graph, first in zip(graphs, firsts, strict=True)]
        nodes = {k: np.concatenate([getattr(g, k) for g in graphs]) for k in graphs[0]._per_node()}
        return cls(edges=np.concatenate(edges), **nodes)

    def __len__(self) -> int:
        return len(self.centres)

    @cached_property
    def adjacency(self) -> csr_array:
        return adjacency_of(self.edges, self.lengths, len(self))

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self))

    @cached_property
    def lengths(self) -> np.ndarray:
        return edge_lengths(self.centres, self.edges)

    @cached_property
    def components(self) -> np.ndarray:
        """(M,) each node's connected component."""
        return components_of(self.edges, len(self))

    @cached_property
    def component_lengths(self) -> np.ndarray:
        """Each component's length, with its ends, so that even a lone node has some."""
        ends = 2 * self.component_mean(self.sizes)
        return np.bincount(self.components[self.edges[:, 0]], self.lengths, len(ends)) + ends

    @cached_property
    def component_points(self) -> np.ndarray:
        return np.bincount(self.components, self.support)

    @cached_property
    def component_radii(self) -> np.ndarray:
        """A radius near each component's largest, which one swollen node does not decide."""
        return self.component_mean(self.radii**4) / self.component_mean(self.radii**3)

    @cached_property
    def component_heights(self) -> tuple[np.ndarray, np.ndarray]:
        """Each component's least and greatest Z."""
        z = self.centres[:, 2]
        return z[best_of_each(self.components, z)], z[best_of_each(self.components, -z)]

    @cached_property
    def noise_scales(self) -> np.ndarray:
        """(M,) the size of details that may be due to noise. A clean scan keeps smaller ones."""
        errors = self.component_mean(self.errors) / (self.component_mean(self.support > 0) + 1e-9)
        roughness = np.minimum(errors / _ROUGH, _ROUGHEST)[self.components] ** 2
        offsets = self.centres - means_by(self.components, self.centres)[self.components]
        extents = np.sqrt(12 * self.component_mean(np.vecdot(offsets, offsets)))[self.components]
        return roughness * np.minimum(_NOISE_SHARE * extents, _NOISE_SIZES * self.sizes)

    def component_mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.components, values) / np.bincount(self.components)

    def keeping(self, kept: np.ndarray) -> SkeletonGraph:
        """Only the nodes under a mask, and the edges among them."""
        edges = (np.cumsum(kept) - 1)[self.edges[kept[self.edges].all(axis=1)]]
        return SkeletonGraph(edges=edges, **{k: v[kept] for k, v in self._per_node().items()})

    def linked(self, pairs: np.ndarray) -> SkeletonGraph:
        """With the edges `pairs` (P, 2) added. Long ones get nodes that no point supports."""
        a, b = pairs.T
        steps = np.ceil(edge_lengths(self.centres, pairs) / (1.1 * self.sizes[pairs].sum(axis=1)))
        added = np.clip(steps, 1, 64).astype(np.int64) - 1
        pair = np.repeat(np.arange(len(pairs)), added)
        firsts = np.cumsum(added) - added
        step = np.arange(len(pair)) - firsts[pair]
        share = ((step + 1) / (added[pair] + 1))[:, None]
        # From a tip into the side of something thicker, the bridge stays as thin as the tip.
        origin, far = a[pair], np.where(self.degrees[b] > 1, a, b)[pair]
        thickness = np.column_stack([self.radii, self.sizes])
        radii, sizes = ((1 - share) * thickness[origin] + share * thickness[far]).T
        centres = (1 - share) * self.centres[origin] + share * self.centres[b[pair]]
        new = {name: 0 * values[origin] for name, values in self._per_node().items()}
        new |= {"centres": centres, "radii": radii, "sizes": sizes}
        new["directions"] = self.directions[origin]
        numbers = len(self) + np.arange(len(pair))
        edges = [
            self.edges,
            np.column_stack([np.where(step == 0, origin, numbers - 1), numbers]),
            np.column_stack([np.where(added == 0, a, len(self) + firsts + added - 1), b]),
        ]
        joined = {name: np.concatenate([getattr(self, name), rows]) for name, rows in new.items()}
        return SkeletonGraph(edges=np.concatenate(edges), **joined)

    def with_edges(self, edges: np.ndarray) -> SkeletonGraph:
        return replace(self, edges=edges)

    def _per_node(self) -> dict[str, np.ndarray]:
        return {own.name: getattr(self, own.name) for own in fields(self) if own.name != "edges"}


def edge_lengths(centres: np.ndarray, edges: np.ndarray) -> np.ndarray:
    steps = centres[edges[:, 0]] - centres[edges[:, 1]]
    return np.sqrt(np.vecdot(steps, steps))


def adjacency_of(edges: np.ndarray, lengths: np.ndarray, count: int) -> csr_array:
    """A symmetric matrix of lengths, with 64-bit indices so that kernels compile once."""
    rows, columns = np.concatenate([edges, edges[:, ::-1]]).T
    order = np.argsort(rows * count + columns)
    starts = np.append(0, np.cumsum(np.bincount(rows, minlength=count)))
    return csr_array((np.tile(lengths + 1e-300, 2)[order], columns[order], starts), (count, count))


def components_of(edges: np.ndarray, count: int) -> np.ndarray:
    """(count,) each node's connected component, under the `edges` (E, 2)."""
    matrix = csr_array((np.ones(len(edges), bool), tuple(edges.T)), (count, count))
    return connected_components(matrix, directed=False)[1].astype(np.int64)


def means_by(
    groups: np.ndarray, values: np.ndarray, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """(G, C) the weighted mean of the rows of `values` (N, C) in each of the `groups` (N,)."""
    sums = [np.bincount(groups, weights * column) for column in (np.ones(len(groups)), *values.T)]
    return np.column_stack(sums[1:]) / sums[0][:, None]


def best_of_each(groups: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The row with the least cost in each group, in the groups' order."""
    order = np.lexsort((costs, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]
