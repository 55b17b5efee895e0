"""Thinning and range queries on points that are sorted by height, through a grid of columns.

Neither result depends on the grid, so neither changes when a scan is turned about the vertical.
The grid wraps around, which bounds its size however far apart the points lie.
"""

from typing import NamedTuple

import numpy as np

from skelight.runtime.jit import compiled


class ColumnIndex(NamedTuple):
    """`rows[starts[c]:starts[c + 1]]` are the `points` (N, 3) of column c, lowest first."""

    points: np.ndarray
    rows: np.ndarray
    starts: np.ndarray
    step: float
    side: int


def height_order(points: np.ndarray) -> np.ndarray:
    """The rows of `points` (N, 3) from the lowest up.

    Rounded coordinates have many ties. These go by distance from the middle, so that neither the
    order of the points nor the scan's heading matters.
    """
    if len(points) == 0:
        return np.arange(0)
    x, y = (points[:, axis] - points[:, axis].mean() for axis in range(2))
    return np.argsort(points[:, 2] + 1e-6 * np.sqrt(x * x + y * y))


def index_columns(points: np.ndarray, step: float) -> ColumnIndex:
    """Index `points` (N, 3), which are sorted by height, in columns `step` wide."""
    points, side = np.ascontiguousarray(points), _side(len(points))
    return ColumnIndex(points, *_sort_into_columns(points, float(step), side), float(step), side)


def thin(points: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """Poisson-disc thinning of `points` (N, 3), sorted by height, from the lowest up.

    Returns the kept rows (K,), and for each point which of the K stands for it, (N,).
    """
    return _thin(np.ascontiguousarray(points), float(spacing), _side(len(points)))


def lowest_points(points: np.ndarray, spacing: float) -> np.ndarray:
    """Rows of `points`, sorted by height, that are `spacing` apart in the plan; lowest first."""
    return thin(points * [1.0, 1.0, 0.0], spacing)[0]


def _side(count: int) -> int:
    """A power of two, for a grid with a column for every few points."""
    return 1 << max(count.bit_length() // 2 - 1, 1)


@compiled(inline="always")
def _column(i: int, j: int, side: int) -> int:
    return (i & side - 1) * side + (j & side - 1)


@compiled()
def _sort_into_columns(points: np.ndarray, step: float, side: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort, which gives the `rows` and `starts` of a `ColumnIndex`."""
    columns, starts = np.empty(len(points), np.int32), np.zeros(side * side + 1, np.int64)
    for row in range(len(points)):
        i, j = int(np.floor(points[row, 0] / step)), int(np.floor(points[row, 1] / step))
        columns[row] = _column(i, j, side)
        starts[columns[row]] += 1
    rows, starts = np.empty(len(points), np.int32), np.cumsum(starts)
    for row in range(len(points) - 1, -1, -1):
        starts[columns[row]] -= 1
        rows[starts[columns[row]]] = row
    return rows, starts


@compiled()
def _thin(points: np.ndarray, spacing: float, side: int) -> tuple[np.ndarray, np.ndarray]:
    # Each column is a linked list of its kept points, from the newest and highest down.
    newest, below = np.full(side * side, -1, np.int32), np.empty(len(points), np.int32)
    kept, owners = np.empty(len(points), np.int64), np.empty(len(points), np.int32)
    oldest, count, scale = 0, 0, 0.5 / spacing
    for row in range(len(points)):
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        while oldest < count and z - points[kept[oldest], 2] >= spacing:
            oldest += 1
        i, j = int(np.floor(x * scale - 0.5)), int(np.floor(y * scale - 0.5))
        nearest, least = -1, spacing * spacing
        for corner in range(4):
            other = newest[_column(i + (corner >> 1), j + (corner & 1), side)]
            while other >= oldest:
                at = kept[other]
                gap = (x - points[at, 0]) ** 2 + (y - points[at, 1]) ** 2 + (z - points[at, 2]) ** 2
                if gap < least:
                    nearest, least = other, gap
                other = below[other]
        if nearest < 0:
            column = _column(int(np.floor(x * scale)), int(np.floor(y * scale)), side)
            nearest, kept[count], below[count] = count, row, newest[column]
            newest[column] = count
            count += 1
        owners[row] = nearest
    return kept[:count].copy(), owners


@compiled()
def rows_in_cylinder(
    index: ColumnIndex, centre: np.ndarray, axis: np.ndarray, half_length: float, radius: float
) -> np.ndarray:
    """The rows of the points inside a cylinder, in no set order. `axis` (3,) has length 1."""
    points, rows, side = index.points, index.rows, index.side
    low, high = np.empty(3), np.empty(3)
    for k in range(3):
        extent = half_length * abs(axis[k]) + radius * np.sqrt(max(1 - axis[k] ** 2, 0.0))
        low[k], high[k] = centre[k] - extent, centre[k] + extent
    i0, j0 = int(np.floor(low[0] / index.step)), int(np.floor(low[1] / index.step))
    found, count = np.empty(128, np.int64), 0
    for i in range(i0, min(int(np.floor(high[0] / index.step)) + 1, i0 + side)):
        for j in range(j0, min(int(np.floor(high[1] / index.step)) + 1, j0 + side)):
            column = _column(i, j, side)
            first, end = index.starts[column], index.starts[column + 1]
            last = end
            while first < last:
                middle = (first + last) // 2
                if points[rows[middle], 2] < low[2]:
                    first = middle + 1
                else:
                    last = middle
            if count + end - first > len(found):
                found = np.concatenate((found, np.empty(count + end - first, np.int64)))
            for slot in range(first, end):
                row = rows[slot]
                if points[row, 2] > high[2]:
                    break
                along, squared = 0.0, 0.0
                for k in range(3):
                    along += (points[row, k] - centre[k]) * axis[k]
                    squared += (points[row, k] - centre[k]) ** 2
                if abs(along) <= half_length and squared - along * along <= radius * radius:
                    found[count] = row
                    count += 1
    return found[:count]
