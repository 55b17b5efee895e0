"""From votes to a graph: the steps in their order."""

import numpy as np

from skelight.curve.bridging import bridged, in_one_piece
from skelight.curve.fitting import fitted
from skelight.curve.graph import SkeletonGraph
from skelight.curve.nodes import graph_from_votes
from skelight.curve.polylines import cut_at_forks, rejoined, smoothed
from skelight.curve.pruning import without_specks, without_spurs
from skelight.curve.settings import CurveSettings
from skelight.curve.votes import AxisVotes


def trace_wood(
    votes: AxisVotes, trust: np.ndarray, loops: bool, settings: CurveSettings, whole: bool = False
) -> SkeletonGraph:
    """The smooth graph along the axes that the cells vote for. Z is up.

    `trust` (M,) weighs the votes, and is 0 off the wood. `whole` says that it is all one object.
    """
    graph = bridged(graph_from_votes(votes, trust, loops), loops, settings)
    graph = without_spurs(in_one_piece(graph) if whole else graph, settings)
    lines, links = cut_at_forks(without_specks(graph))
    return rejoined(fitted(smoothed(lines), votes, trust > 0), links)
