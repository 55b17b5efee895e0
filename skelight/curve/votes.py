"""The network's answer for a whole cloud, as arrays in the octree's frame."""

from dataclasses import dataclass

import numpy as np
import torch

from skelight.core.labels import Label
from skelight.curve.network import FieldNetwork, direction_of
from skelight.curve.resolution import LEAST_MEAN_COUNT, halvings, hides_a_neck
from skelight.errors import SkelightError
from skelight.geometry.octree import Cells, Octree
from skelight.nets.cell_graphs import pyramid_of

MOST_CELLS = 400_000
_ALL_PASSES = 520_000  # cells, which bounds the time
_FIRST_CELLS = 2000
_LEAST_GROWTH = 1.12  # below this, another pass is not worth its time
_MOST_PASSES = 8
_HALVED = -1.0  # a log detail at which a cell is halved once


@dataclass
class AxisVotes:
    """Each cell's vote for the nearest point of an axis, or of a leaf's midrib.

    Attributes:
        points: (P, 3) those of the cells, run by run.
        centres: (M, 3) on the axis.
        radii: (M,).
        directions: (M, 3) of the axis, with either sign.
        errors: (M,) the expected miss, in radii or so.
        landmarks: (M, 2) the probabilities of being at a true tip, and at a true fork.
        probabilities: (M, 4) of each `Label`.
        neighbours: (M, K) the nearest cells, nearest first.
        peers: (M, K) the cells with the nearest votes.
    """

    points: np.ndarray
    cells: Cells
    centres: np.ndarray
    radii: np.ndarray
    directions: np.ndarray
    errors: np.ndarray
    landmarks: np.ndarray
    probabilities: np.ndarray
    neighbours: np.ndarray
    peers: np.ndarray


@torch.no_grad()
def collect_votes(network: FieldNetwork, octree: Octree) -> AxisVotes:
    """Run the network on an adaptive octree.

    Cells in which it sees something thin are divided, and it runs again, until few are divided.
    A small scan is run again even for one narrowing.
    """
    cells = octree.even_cells(_FIRST_CELLS, LEAST_MEAN_COUNT)
    device, left = network.entry.weight.device, _ALL_PASSES
    for passes_left in reversed(range(_MOST_PASSES)):
        pyramid = pyramid_of(cells, network.levels, device)
        coarse, left = network.coarse(pyramid), left - len(cells)
        most = max(min(left, MOST_CELLS), len(cells))
        necks = hides_a_neck(cells, _array(coarse.offsets), _array(coarse.log_radii.clamp(max=6)))
        necks &= _array(coarse.logits).argmax(axis=1) == Label.WOOD
        log_detail = np.minimum(_array(coarse.log_detail), np.where(necks, _HALVED, np.inf))
        finer = _divided(octree, cells, log_detail, most)
        is_cheap = necks.any() and len(cells) <= _FIRST_CELLS
        if not (passes_left and (is_cheap or len(finer) >= _LEAST_GROWTH * len(cells))):
            break
        cells = finer
    refined = network.refine(pyramid[0], coarse)
    return AxisVotes(
        octree.points,
        cells,
        cells.means + _array(refined.offsets) * cells.sides[:, None],
        _array(refined.log_radii.clamp(-6, 6).exp()) * cells.sides,
        _array(direction_of(refined.alignments)),
        _array(refined.log_errors.clamp(-6, 3).exp()),
        _array(refined.landmarks.sigmoid()),
        _array(refined.logits.softmax(dim=1)),
        pyramid[0].neighbours.cpu().numpy(),
        refined.peers.cpu().numpy(),
    )


def _divided(octree: Octree, cells: Cells, log_detail: np.ndarray, most: int) -> Cells:
    """Divide the cells that are too large; only the worst, if that would give more than `most`."""
    leniency = 0.0
    while len(finer := octree.split(cells, halvings(cells, log_detail + leniency))) > most:
        leniency += 0.15
    return finer


def _array(tensor: torch.Tensor) -> np.ndarray:
    if not tensor.isfinite().all():
        raise SkelightError("the network's output is not finite; its training has diverged")
    return tensor.cpu().double().numpy()
