"""Training targets for a scan that has only point labels."""

import numpy as np

from skelight.core.labels import Label
from skelight.curve.network import FieldNetwork
from skelight.curve.votes import collect_votes
from skelight.geometry.octree import Octree


def voted_geometry(
    network: FieldNetwork, points: np.ndarray, labels: np.ndarray
) -> dict[str, np.ndarray]:
    """The `balls` (N, 4) and `directions` (N, 3) that the network itself gives `points` (N, 3).

    Training on them holds its axes and radii where they are (self-distillation). Where its label
    is not the true one of `labels` (N,), its vote is wrong too. Those points get no direction,
    which leaves them out of the losses on geometry, and the usual radius of their class.
    """
    octree = Octree(points)
    votes = collect_votes(network, octree)
    cells = np.repeat(np.arange(len(votes.cells)), votes.cells.counts)[octree.slots]
    agrees = (votes.probabilities.argmax(axis=1)[cells] == labels) & (octree.slots >= 0)
    radii, directions = votes.radii[cells], votes.directions[cells]
    for label in (Label.WOOD, Label.LEAF):
        if (own := agrees & (labels == label)).any():
            radii[~agrees & (labels == label)] = np.median(radii[own])
    centres = octree.frame.centre + octree.frame.scale * votes.centres[cells]
    balls = np.column_stack([centres, octree.frame.scale * radii])
    return {"balls": balls, "directions": directions * agrees[:, None]}
