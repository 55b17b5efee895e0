"""From votes to a graph: the steps in their order."""

from dataclasses import replace

import numpy as np

from skelight.curve.bridging import bridged
from skelight.curve.fitting import fitted
from skelight.curve.graph import SkeletonGraph
from skelight.curve.nodes import thread_beads
from skelight.curve.polylines import polished
from skelight.curve.pruning import (
    without_crumbs,
    without_doubles,
    without_dust,
    without_fuzz,
    without_spurs,
)
from skelight.curve.votes import Votes

_MIDRIB_DETAIL = 0.4  # of a leaf's half-width, so that neighbouring leaves stay apart


def trace_wood(
    votes: Votes, chosen: np.ndarray, probabilities: np.ndarray, loops: bool, up: int
) -> SkeletonGraph:
    wire = without_dust(without_fuzz(thread_beads(votes, chosen, probabilities, loops)))
    wire = without_crumbs(without_doubles(without_spurs(bridged(wire, loops, up))))
    return polished(wire, lambda apart: fitted(apart, votes, chosen))


def trace_midribs(votes: Votes, chosen: np.ndarray, probabilities: np.ndarray) -> SkeletonGraph:
    """Leaves are not joined across gaps. Their radii are half-widths."""
    wire = thread_beads(
        replace(votes, radii=_MIDRIB_DETAIL * votes.radii), chosen, probabilities, False
    )
    wire = replace(wire, radii=wire.radii / _MIDRIB_DETAIL)
    return polished(without_doubles(without_spurs(wire)))
