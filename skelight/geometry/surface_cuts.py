"""Moving the border of a region on a surface to where it is shortest, by a graph cut."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from skelight.geometry.surface import Surface

_UNITS = 2**28  # the integer capacities add up to this


def shortest_border(
    surface: Surface,
    is_inside: np.ndarray,
    band: float,
    strip: float,
    costs: np.ndarray | float = 1.0,
) -> np.ndarray:
    """A region like `is_inside` (P,) with a shorter border, as a minimum s-t cut.

    Args:
        band: how far along the surface the border may move.
        strip: to relabel a strip this wide costs as much as a border along it.
        costs: (E,) of a border across each edge, per length.
    """
    starts, ends, lengths = surface.starts, surface.ends, surface.lengths
    border = np.unique(starts[is_inside[starts] != is_inside[ends]])
    if not len(border):
        return is_inside
    is_free = surface.nearest(border, band)[1] >= 0
    free = np.flatnonzero(is_free)
    source, sink = len(free), len(free) + 1
    vertex_of = np.where(is_inside, source, sink)
    terminals, vertex_of[free] = vertex_of[free], np.arange(len(free))
    # A border crosses about two edges for each edge's length, and a node's area is a seventh of
    # the sum of its edges' squares.
    priors = np.bincount(starts, lengths**2, len(is_inside))[free] / (7 * strip)
    links, own = is_free[starts] | is_free[ends], vertex_of[free]
    capacities = np.concatenate([(costs * lengths / 2)[links], priors, priors])
    pairs = (
        np.r_[vertex_of[starts[links]], terminals, own],
        np.r_[vertex_of[ends[links]], own, terminals],
    )
    capacities = np.ceil(capacities * (_UNITS / capacities.sum())).astype(np.int32)
    graph = csr_array((capacities, pairs), shape=(sink + 1,) * 2)
    residual = (graph - maximum_flow(graph, source, sink).flow) > 0
    return np.isin(vertex_of, breadth_first_order(residual, source, return_predecessors=False))
