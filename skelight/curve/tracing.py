"""From votes to a graph: the steps in their order."""

import numpy as np

from skelight.curve.bridging import bridged, in_one_piece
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


def trace_wood(
    votes: AxisVotes,
    chosen: np.ndarray,
    probabilities: np.ndarray,
    loops: bool,
    whole: bool = False,
) -> SkeletonGraph:
    """The smooth graph along the axes that the `chosen` cells (M,) vote for. Z is up.

    `probabilities` (M,) weigh the votes. `whole` says that they are known to be of one object.
    """
    graph = prune_stubs(graph_from_votes(votes, chosen, probabilities, loops))
    graph = bridged(remove_sparse_components(graph), loops)
    graph = prune_spurs(in_one_piece(graph) if whole else graph)
    return smoothed_graph(
        remove_small_components(remove_duplicate_components(graph)),
        lambda apart: fitted(apart, votes, chosen),
    )
