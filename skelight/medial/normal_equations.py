"""Sparse least squares whose unknowns are the balls of a skeleton's nodes."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from skelight.runtime.jit import compiled


class NormalEquations:
    """The Gauss-Newton system J^T W J x = -J^T W e, for a step x (M, 4) of M balls.

    The matrix has a 4 x 4 block for each node and for each ordered pair of nodes that share
    one of `simplices` (S, 3).
    """

    def __init__(self, count: int, simplices: np.ndarray) -> None:
        linked = np.eye(count, dtype=bool)
        linked[simplices[:, :, None], simplices[:, None]] = True
        self._rows, self._columns = np.nonzero(linked)
        self._slots = np.zeros((count, count), np.int64)
        self._slots[linked] = np.arange(len(self._rows))
        self.blocks = np.zeros((len(self._rows), 4, 4))
        self.gradient = np.zeros((count, 4))

    def add(
        self, blends: sparse.csr_array, slopes: np.ndarray, errors: np.ndarray, weights: np.ndarray
    ) -> None:
        """Add K weighted squared errors for each of N blended balls.

        Row n of `blends` (N, M) mixes three linked nodes into ball n. `errors` is (N, K), `slopes`
        (N, K, 4) are their derivatives with respect to that ball, and `weights` is (N,).
        """
        _accumulate(
            blends.indices.astype(np.int64).reshape(-1, 3),
            blends.data.reshape(-1, 3),
            np.array(slopes, float, order="C"),
            np.array(errors, float, order="C"),
            np.array(weights, float, order="C"),
            self._slots,
            self.blocks,
            self.gradient,
        )

    def solve(self, damping: float, smoothing: float) -> np.ndarray:
        """The step (M, 4), after which the equations are empty again.

        `damping` penalises the step, as in Levenberg's method. `smoothing` penalises the
        differences between linked nodes' steps, by the graph Laplacian.
        """
        sizes = np.bincount(self._rows)
        own = damping + smoothing * (sizes[self._rows] - 1)
        penalties = np.where(self._rows == self._columns, own, -smoothing)
        blocks = self.blocks + penalties[:, None, None] * np.eye(4)
        matrix = sparse.bsr_array((blocks, self._columns, np.append(0, sizes.cumsum())))
        step = -spsolve(matrix.tocsr(), self.gradient.ravel()).reshape(-1, 4)
        self.blocks[:], self.gradient[:] = 0, 0
        return step


@compiled()
def _accumulate(
    corners: np.ndarray,
    shares: np.ndarray,
    slopes: np.ndarray,
    errors: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    blocks: np.ndarray,
    gradient: np.ndarray,
) -> None:
    for row in range(len(corners)):
        for k in range(errors.shape[1]):
            for i in range(3):
                node, weight = corners[row, i], weights[row] * shares[row, i]
                for a in range(4):
                    gradient[node, a] += weight * errors[row, k] * slopes[row, k, a]
                for j in range(3):
                    slot, product = slots[node, corners[row, j]], weight * shares[row, j]
                    for a in range(4):
                        scaled = product * slopes[row, k, a]
                        for b in range(4):
                            blocks[slot, a, b] += scaled * slopes[row, k, b]
