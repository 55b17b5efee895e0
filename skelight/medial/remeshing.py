"""A local search over skeletons: edits of the mesh, in turn with steps of the fit."""

from dataclasses import replace

import numpy as np

from skelight.medial.collapsing import collapse_edges
from skelight.medial.fitting import fit
from skelight.medial.retriangulation import flip_edges, trim_rims
from skelight.medial.settings import FitSettings
from skelight.medial.splitting import grow_branches, split_worst_edges
from skelight.medial.votes import BallVotes
from skelight.skeleton import Skeleton


def remesh(
    points: np.ndarray,
    mesh: Skeleton,
    votes: BallVotes,
    count: int,
    rounds: int,
    settings: FitSettings,
) -> Skeleton:
    """Move nodes to where `points` (N, 3) are missed most, keeping at most `count` of them.

    Each round adds more nodes than there may be, and then removes those that matter least. No edit
    opens or closes a loop, or parts the skeleton.
    """
    settings = replace(settings, wall_weight=0)  # nodes must first be free to find their positions
    most, weights = round(count * (1 + settings.remesh_surplus)), votes.confidence
    tolerance = settings.rim_tolerance * np.median(votes.spacing)
    for _ in range(rounds):
        mesh = fit(points, mesh, settings.remesh_steps, votes, settings)
        mesh = flip_edges(points, weights, trim_rims(points, weights, mesh, tolerance))
        grown = grow_branches(points, mesh, votes, round(settings.branch_share * count))
        grown = split_worst_edges(points, grown, votes, most)
        if len(grown.nodes) == len(mesh.nodes):
            break
        grown = fit(points, grown, settings.remesh_steps, votes, settings)
        collapsed = collapse_edges(points, weights, grown, count)
        if len(collapsed.nodes) > count:  # its loops need more nodes than there may be
            break
        mesh = collapsed
    return mesh
