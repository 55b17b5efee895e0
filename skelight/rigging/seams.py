"""Moving the border between a limb and the body into the crease between them, by a graph cut."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from skelight.geometry.surface import Surface

# Lengths are in body heights.
_BAND = 0.035  # how far the border may move
_CREASE_RADIUS = 0.02  # the concave radius at which a border's cost has fallen to about a third
_LEAST_COST = 0.1  # of a border in a sharp crease, where one on a flat surface costs 1
_LABELS_REACH = 0.04  # to relabel a strip this wide costs as much as a border along it
_UNITS = 2**28  # the integer capacities add up to this


def snap_to_crease(
    surface: Surface, is_limb: np.ndarray, bends: np.ndarray, height: float
) -> np.ndarray:
    """`is_limb` (P,) with a short border that follows creases, as a minimum s-t cut.

    `bends` (E,) are the angles between the normals at the edges' ends, negative where concave.
    """
    starts, ends, lengths = surface.starts, surface.ends, surface.lengths / height
    border = np.unique(starts[is_limb[starts] != is_limb[ends]])
    is_free = surface.nearest(border, _BAND * height)[1] >= 0
    free = np.flatnonzero(is_free)
    source, sink = len(free), len(free) + 1
    vertex_of = np.where(is_limb, source, sink)
    terminals, vertex_of[free] = vertex_of[free], np.arange(len(free))
    curvatures = bends.clip(max=0) / lengths.clip(1e-9)
    # A border crosses about two edges for each edge's length, and a node's area is a seventh of
    # the sum of its edges' squares.
    costs = lengths / 2 * (_LEAST_COST + np.exp(curvatures * _CREASE_RADIUS))
    priors = np.bincount(starts, lengths**2, len(is_limb))[free] / (7 * _LABELS_REACH)
    links, own = is_free[starts] | is_free[ends], vertex_of[free]
    capacities = np.concatenate([costs[links], priors, priors])
    pairs = (
        np.r_[vertex_of[starts[links]], terminals, own],
        np.r_[vertex_of[ends[links]], own, terminals],
    )
    capacities = np.ceil(capacities * (_UNITS / capacities.sum())).astype(np.int32)
    graph = csr_array((capacities, pairs), shape=(sink + 1,) * 2)
    residual = (graph - maximum_flow(graph, source, sink).flow) > 0
    return np.isin(vertex_of, breadth_first_order(residual, source, return_predecessors=False))
