"""A cloud as cubic cells whose size may differ from place to place."""

from dataclasses import dataclass

import numpy as np

from skelight.geometry.candidates import require_enough, robust_frame
from skelight.geometry.frame import Frame
from skelight.runtime.jit import compiled

DEPTH = 21  # three coordinates fill a 64-bit code
_MOST_DOUBLINGS = 6
# Keeps the planes of drawn and of rounded data off the cells' walls.
_OFF_CENTRE = np.array([0.01371, 0.02113, 0.00897])


@dataclass
class Cells:
    """Cubes that hold points, in Morton order.

    Attributes:
        codes: (M,) the Morton code of a point in each.
        depths: (M,) a cell's side is 2 ** (1 - depth).
        counts: (M,) points.
        means: (M, 3).
        covariances: (M, 6) xx, xy, xz, yy, yz, zz.
    """

    codes: np.ndarray
    depths: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def sides(self) -> np.ndarray:
        return np.ldexp(2.0, -self.depths)

    @property
    def starts(self) -> np.ndarray:
        """(M + 1,) each cell's run among its octree's points."""
        return np.append(0, np.cumsum(self.counts))

    def merged(self) -> tuple[Cells, np.ndarray]:
        """Cells of twice the side, and the one that each of these goes into."""
        depths = np.maximum(self.depths - 1, 0)
        keys = (self.codes.astype(np.uint64) | np.uint64(1 << 63)) >> (3 * (DEPTH - depths)).astype(
            np.uint64
        )
        _, first, parents = np.unique(keys, return_index=True, return_inverse=True)
        moments = _pooled(parents, len(first), self.counts, self.means, self.covariances)
        return Cells(self.codes[first], depths[first], *moments), parents


class Octree:
    """The distinct points of a cloud in Morton order, within [-1, 1].

    Nothing in it depends on the cloud's unit, offset or order.

    Attributes:
        frame: leads back to the cloud.
        points: (P, 3).
        slots: (N,) each input point's row in `points`; -1 if it lies absurdly far from the rest.
    """

    def __init__(self, points: np.ndarray) -> None:
        require_enough(len(points))
        rough = robust_frame(points)
        centre = rough.centre + rough.scale * _OFF_CENTRE
        reach = max(max(c - x.min(), x.max() - c) for c, x in zip(centre, points.T, strict=True))
        doublings = min(np.floor(np.log2(reach / rough.scale)) + 1, _MOST_DOUBLINGS)
        self.frame = Frame(centre, float(rough.scale * 2**doublings))
        codes = _encode(np.ascontiguousarray(points), centre, self.frame.scale)
        self.codes, self.slots, self.points = _distinct(codes, np.argsort(codes))
        require_enough(len(self.codes))

    def gather(self, values: np.ndarray) -> np.ndarray:
        """(P, ...) for each of `points`, the row of `values` (N, ...) of an input point there."""
        rows = np.empty(len(self.points), np.int64)
        rows[self.slots[self.slots >= 0]] = np.flatnonzero(self.slots >= 0)
        return values.take(rows, axis=0)

    def even_cells(self, most: int, least_count: float) -> Cells:
        """The finest cells of one size that number at most `most` and hold that many on average."""
        occupied = _occupied(self.codes)
        allowed = occupied <= min(most, max(len(self.codes) / least_count, 64))
        depth = min(np.flatnonzero(allowed)[-1], occupied.argmax())
        return self._cells(np.array([0, len(self.codes)]), np.array([depth]))

    def split(self, cells: Cells, halvings: np.ndarray) -> Cells:
        """Divide each cell's side in two that many times."""
        return self._cells(cells.starts, np.minimum(cells.depths + halvings, DEPTH))

    def _cells(self, starts: np.ndarray, depths: np.ndarray) -> Cells:
        starts, depths = _runs(self.codes, starts, depths.astype(np.int64))
        means, covariances = _moments(self.points, starts)
        return Cells(self.codes[starts[:-1]], depths, np.diff(starts), means, covariances)


@compiled()
def _encode(points: np.ndarray, centre: np.ndarray, scale: float) -> np.ndarray:
    codes = np.zeros(len(points), np.int64)
    for row in range(len(points)):
        for axis in range(3):
            place = ((points[row, axis] - centre[axis]) / scale + 1) * (1 << DEPTH - 1)
            if not 0 <= place < 1 << DEPTH:
                codes[row] = -1
                break
            bits = np.int64(place)
            bits = (bits | bits << 32) & 0x1F00000000FFFF
            bits = (bits | bits << 16) & 0x1F0000FF0000FF
            bits = (bits | bits << 8) & 0x100F00F00F00F00F
            bits = (bits | bits << 4) & 0x10C30C30C30C30C3
            codes[row] |= ((bits | bits << 2) & 0x1249249249249249) << axis
    return codes


@compiled()
def _distinct(codes: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kept, slots, points = np.empty_like(codes), np.empty_like(codes), np.empty((len(codes), 3))
    count, last = 0, -1
    for row in order:
        if codes[row] != last:
            last = kept[count] = codes[row]
            for axis in range(3):
                bits = last >> axis & 0x1249249249249249
                bits = (bits | bits >> 2) & 0x10C30C30C30C30C3
                bits = (bits | bits >> 4) & 0x100F00F00F00F00F
                bits = (bits | bits >> 8) & 0x1F0000FF0000FF
                bits = (bits | bits >> 16) & 0x1F00000000FFFF
                points[count, axis] = (((bits | bits >> 32) & 0x1FFFFF) + 0.5) / (
                    1 << DEPTH - 1
                ) - 1
            count += 1
        slots[row] = count - 1
    return kept[:count], slots, points[:count]


@compiled()
def _occupied(codes: np.ndarray) -> np.ndarray:
    """(DEPTH + 1,) how many cells hold a point at each depth."""
    parted = np.zeros(DEPTH + 1, np.int64)
    for row in range(1, len(codes)):
        differing, depth = (codes[row] ^ codes[row - 1]) >> 3, DEPTH
        while differing:
            differing, depth = differing >> 3, depth - 1
        parted[depth] += 1
    return 1 + np.cumsum(parted)


@compiled()
def _runs(
    codes: np.ndarray, starts: np.ndarray, depths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    found, deep, count = np.empty(len(codes) + 1, np.int64), np.empty(len(codes), np.int64), 0
    for cell in range(len(depths)):
        shift = 3 * (DEPTH - depths[cell])
        for row in range(starts[cell], starts[cell + 1]):
            if row == starts[cell] or codes[row] >> shift != codes[row - 1] >> shift:
                found[count], deep[count] = row, depths[cell]
                count += 1
    found[count] = len(codes)
    return found[: count + 1].copy(), deep[:count].copy()


@compiled()
def _moments(points: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means, covariances = np.zeros((len(starts) - 1, 3)), np.zeros((len(starts) - 1, 6))
    for cell in range(len(means)):
        share = 1 / (starts[cell + 1] - starts[cell])
        for row in range(starts[cell], starts[cell + 1]):
            for axis in range(3):
                means[cell, axis] += share * points[row, axis]
        for row in range(starts[cell], starts[cell + 1]):
            add_outer(covariances[cell], points[row], means[cell], share)
    return means, covariances


@compiled()
def _pooled(
    parents: np.ndarray, size: int, counts: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    totals, centres, spreads = np.zeros(size, np.int64), np.zeros((size, 3)), np.zeros((size, 6))
    for cell, parent in enumerate(parents):
        totals[parent] += counts[cell]
    for cell, parent in enumerate(parents):
        for axis in range(3):
            centres[parent, axis] += means[cell, axis] * counts[cell] / totals[parent]
    for cell, parent in enumerate(parents):
        share = counts[cell] / totals[parent]
        add_outer(spreads[parent], means[cell], centres[parent], share)
        for entry in range(6):
            spreads[parent, entry] += share * covariances[cell, entry]
    return totals, centres, spreads


@compiled(inline="always")
def add_outer(total: np.ndarray, point: np.ndarray, centre: np.ndarray, weight: float) -> None:
    """Add the weighted outer product of an offset with itself to a matrix's six entries."""
    x, y, z = point[0] - centre[0], point[1] - centre[1], point[2] - centre[2]
    total[0] += weight * x * x
    total[1] += weight * x * y
    total[2] += weight * x * z
    total[3] += weight * y * y
    total[4] += weight * y * z
    total[5] += weight * z * z
