"""Exact farthest-point sampling, which skips the slabs that a new sample cannot change."""

import numpy as np

from skelight.runtime.jit import compiled

_SLAB_POINTS = 96


@compiled()
def scan_farthest(xyz: np.ndarray, chosen: np.ndarray) -> None:
    """Fill `chosen` (K,) with rows of `xyz` (3, N) float32, from row 0. The first wins a tie."""
    axis = np.argmax(np.array([xyz[a].max() - xyz[a].min() for a in range(3)]))
    rows, starts, lows, highs = _slabs(xyz[axis])
    x, y, z = xyz[0][rows], xyz[1][rows], xyz[2][rows]
    squared = np.full(len(rows), np.float32(np.inf))
    peaks = np.where(lows <= highs, np.float32(np.inf), np.float32(-1))
    # Floats that are not negative compare as their bits do, and integer maxima vectorise.
    bits, peak_bits = squared.view(np.int32), peaks.view(np.int32)
    squared[np.argmin(rows)] = -1
    for step in range(1, len(chosen)):
        last = chosen[step - 1]
        lx, ly, lz, level = xyz[0, last], xyz[1, last], xyz[2, last], xyz[axis, last]
        for slab in range(len(peaks)):
            apart = max(lows[slab] - level, level - highs[slab], np.float32(0))
            if apart * apart <= peaks[slab]:
                for j in range(starts[slab], starts[slab + 1]):
                    dx, dy, dz = x[j] - lx, y[j] - ly, z[j] - lz
                    new, held = dx * dx + dy * dy + dz * dz, squared[j]
                    squared[j] = new if new < held else held
                peak_bits[slab] = _greatest(bits, starts[slab], starts[slab + 1])
        top = _greatest(peak_bits, np.uint64(0), np.uint64(len(peaks)))
        first, found = len(rows), np.uint64(0)
        for slab in range(len(peaks)):
            if peak_bits[slab] == top:
                j = starts[slab]
                while bits[j] != top:
                    j += np.uint64(1)
                if rows[j] < first:
                    first, found = rows[j], j
        chosen[step], squared[found] = first, -1


@compiled(inline="always")
def _greatest(values: np.ndarray, start: np.uint64, end: np.uint64) -> np.int32:
    greatest = np.int32(-(2**31))
    for j in range(start, end):
        greatest = max(greatest, values[j])
    return greatest


@compiled()
def _slabs(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A stable counting sort of `levels` (N,) into S slabs of equal width.

    Returns the rows (N,), where each slab starts (S + 1,), and its least and greatest level (S,).
    """
    count, least = len(levels) // _SLAB_POINTS + 1, levels.min()
    scale = count / (1e-30 + levels.max() - least)
    slab_of, starts = np.empty(len(levels), np.int64), np.zeros(count + 2, np.uint64)
    lows, highs = np.full(count, np.float32(np.inf)), np.full(count, np.float32(-np.inf))
    for row, level in enumerate(levels):
        slab_of[row] = slab = max(min(int((level - least) * scale), count - 1), 0)
        lows[slab], highs[slab] = min(lows[slab], level), max(highs[slab], level)
        starts[slab + 2] += 1
    ends, rows = starts.cumsum(), np.empty(len(levels), np.int64)
    for row, own in enumerate(slab_of):
        rows[ends[own + 1]] = row
        ends[own + 1] += 1
    return rows, ends[:-1], lows, highs
