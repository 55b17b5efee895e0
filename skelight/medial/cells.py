"""Dividing a cloud among nodes, by distance between medial balls along the surface."""

import heapq
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse

from skelight.geometry.neighbours import knn_arrays
from skelight.medial.votes import Votes

_SURFACE_NEIGHBOURS = 10
_BALL_NEIGHBOURS = 8
_LEAST_GAP_IN_RADII = 0.5
_LEAST_GAP_IN_SPACINGS = 1.0
_FULL_TRUST = 0.6


@dataclass
class Cells:
    """`balls` (M, 4), the `owner` (N,) of each point, and which cells `touch` (M, M)."""

    balls: np.ndarray
    owner: np.ndarray
    touch: np.ndarray


def divide(points: np.ndarray, votes: Votes, spacing: np.ndarray, most: int) -> Cells:
    """Farthest-point cells, which reach tips and rims first and never jump between near parts.

    There are fewer than `most` if more would lie closer together than the votes can resolve.
    """
    centres = np.ascontiguousarray(votes.balls[:, :3])
    alike = knn_arrays(centres, _BALL_NEIGHBOURS + 1)[1]
    ends = np.hstack([knn_arrays(points, _SURFACE_NEIGHBOURS + 1)[1], alike])
    starts = np.repeat(np.arange(len(points)), ends.shape[1])
    graph = sparse.csr_array((np.ones(ends.size, bool), (starts, ends.ravel())), (len(points),) * 2)
    graph = (graph + graph.T).tocsr()
    starts, ends = graph.nonzero()
    lengths = np.linalg.norm(centres[starts] - centres[ends], axis=1)
    least_gaps = np.maximum(
        _LEAST_GAP_IN_RADII * votes.balls[:, 3], _LEAST_GAP_IN_SPACINGS * spacing
    )
    eagerness = np.minimum(votes.trust / min(_FULL_TRUST, np.median(votes.trust)), 1)
    seeds, owner = _farthest_cells(
        graph.indptr.astype(np.int64), ends.astype(np.int64), lengths, least_gaps, eagerness, most
    )
    touch = np.zeros((len(seeds),) * 2, bool)
    touch[owner[starts], owner[ends]] = True
    np.fill_diagonal(touch, False)
    return Cells(votes.balls[seeds], owner, touch)


@njit(cache=True, nogil=True)
def _farthest_cells(
    starts: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    least_gaps: np.ndarray,
    eagerness: np.ndarray,
    most: int,
) -> tuple[np.ndarray, np.ndarray]:
    gaps, owner = np.full(len(eagerness), 1e3), np.zeros(len(eagerness), np.int64)
    seeds = np.empty(most, np.int64)
    for cell in range(most):
        scaled = gaps * eagerness
        need = np.where(scaled > least_gaps, scaled, 0.0)
        seed = seeds[cell] = need.argmax()
        if cell and need[seed] == 0:
            return seeds[:cell], owner
        gaps[seed], owner[seed] = 0.0, cell
        front = [(0.0, seed)]
        while front:
            gap, point = heapq.heappop(front)
            if gap > gaps[point]:
                continue
            for link in range(starts[point], starts[point + 1]):
                other, further = ends[link], gap + lengths[link]
                if further < gaps[other]:
                    gaps[other], owner[other] = further, cell
                    heapq.heappush(front, (further, other))
    return seeds, owner
