"""From votes to a graph: the steps in their order."""

from dataclasses import replace

import numpy as np

from skelight.curve.bridging import bridged
from skelight.curve.fitting import fitted
from skelight.curve.graph import SkeletonGraph
from skelight.curve.nodes import graph_from_votes
from skelight.curve.polylines import smoothed_graph
from skelight.curve.pruning import (
    prune_spurs,
    prune_stubs,
    remove_duplicate_components,
    remove_small_components,
    remove_sparse_components,
)
from skelight.curve.votes import AxisVotes

_MIDRIB_DETAIL = 0.4  # of a leaf's half-width, so that neighbouring leaves stay apart


def trace_wood(
    votes: AxisVotes, chosen: np.ndarray, probabilities: np.ndarray, loops: bool, up: int
) -> SkeletonGraph:
    graph = remove_sparse_components(
        prune_stubs(graph_from_votes(votes, chosen, probabilities, loops))
    )
    graph = remove_small_components(
        remove_duplicate_components(prune_spurs(bridged(graph, loops, up)))
    )
    return smoothed_graph(graph, lambda apart: fitted(apart, votes, chosen))


def trace_midribs(votes: AxisVotes, chosen: np.ndarray, probabilities: np.ndarray) -> SkeletonGraph:
    """Leaves are not joined across gaps. Their radii are half-widths."""
    graph = graph_from_votes(
        replace(votes, radii=_MIDRIB_DETAIL * votes.radii), chosen, probabilities, False
    )
    graph = replace(graph, radii=graph.radii / _MIDRIB_DETAIL)
    return smoothed_graph(remove_duplicate_components(prune_spurs(graph)))
