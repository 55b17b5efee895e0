"""The nearest neighbours of every point of a large cloud, in half the time of SciPy's query.

All the points of a leaf of the k-d tree share one walk through it.
"""

import numpy as np
from scipy.spatial import KDTree

from skelight.runtime.jit import compiled

type Corner = np.ndarray | tuple[float, float, float]

_LEAF = 24
_FAR = 1e300


def nearest_neighbours(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances and rows, each (N, count), of the nearest `points` (N, 3) to each, itself first."""
    points = np.asarray(points, float) - points[:1]
    # Without ties, each node of the tree is split into exact halves.
    nudges = np.linspace(0, 1e-9 * abs(points).max(initial=0), len(points))[:, None]
    order = KDTree(points + nudges, _LEAF, compact_nodes=False).indices
    starts = np.array([0, len(points)])
    while np.diff(starts).max() > _LEAF:
        starts = np.sort(np.append(starts, (starts[:-1] + starts[1:]) // 2))
    return _search(points.take(order, axis=0), order, starts, min(count, len(points)))


@compiled(fastmath=True)
def _search(
    points: np.ndarray, order: np.ndarray, starts: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """`points` are in the tree's `order`, and its leaves begin at `starts`.

    A candidate's key is the bits of its squared distance, of which the lowest give way to its row.
    Keys sort as the distances do, and so are inserted without a branch.
    """
    leaves, row_mask = len(starts) - 1, (1 << int(np.log2(len(points) + 1)) + 1) - 1
    boxes, stack = _boxes(points, starts), np.empty(128, np.int64)
    distances, rows = np.empty((len(points), count)), np.empty((len(points), count), np.int64)
    keys, depth = np.empty((_LEAF, count), np.int64), round(np.log2(leaves))
    for leaf in range(leaves, 2 * leaves):
        first, end = starts[leaf - leaves], starts[leaf - leaves + 1]
        for level in range(depth):  # the siblings of its ancestors, with the nearest on top
            stack[level] = (leaf >> depth - 1 - level) ^ 1
        stack[depth], size, keys[:], reach = leaf, depth + 1, _bits(_FAR), _bits(_FAR)
        while size:
            node, size = stack[size - 1], size - 1
            if _bits(_squared_gap(boxes, node, boxes[leaf, 0], boxes[leaf, 1])) > reach:
                continue
            if node < leaves:
                stack[size], stack[size + 1], size = 2 * node, 2 * node + 1, size + 2
                continue
            reach = np.int64(0)
            for i in range(first, end):
                own, point = i - first, (points[i, 0], points[i, 1], points[i, 2])
                if _bits(_squared_gap(boxes, node, point, point)) <= keys[own, count - 1]:
                    for j in range(starts[node - leaves], starts[node - leaves + 1]):
                        key = _bits(_squared_distance(points, j, point)) & ~row_mask | order[j]
                        key = key if i != j else -1
                        if key < keys[own, count - 1]:
                            for slot in range(count):
                                held = keys[own, slot]
                                keys[own, slot], key = min(held, key), max(held, key)
                reach = max(reach, keys[own, count - 1])
        for i in range(first, end):
            distances[order[i], 0], rows[order[i], 0] = 0.0, order[i]
            for slot in range(1, count):
                key = keys[i - first, slot]
                distances[order[i], slot] = np.sqrt(np.int64(key & ~row_mask).view(np.float64))
                rows[order[i], slot] = key & row_mask
    return distances, rows


@compiled()
def _boxes(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(2L, 2, 3) the least and greatest corner of each node. Node n holds 2n and 2n + 1."""
    leaves = len(starts) - 1
    boxes = np.empty((2 * leaves, 2, 3))
    boxes[:, 0], boxes[:, 1] = _FAR, -_FAR
    for node in range(2 * leaves - 1, 0, -1):
        for k in range(3):
            if node >= leaves:
                for i in range(starts[node - leaves], starts[node - leaves + 1]):
                    boxes[node, 0, k] = min(boxes[node, 0, k], points[i, k])
                    boxes[node, 1, k] = max(boxes[node, 1, k], points[i, k])
            boxes[node // 2, 0, k] = min(boxes[node // 2, 0, k], boxes[node, 0, k])
            boxes[node // 2, 1, k] = max(boxes[node // 2, 1, k], boxes[node, 1, k])
    return boxes


@compiled(inline="always")
def _squared_gap(boxes: np.ndarray, node: int, low: Corner, high: Corner) -> float:
    """Between a node's box and the one from `low` to `high`."""
    total = 0.0
    for k in range(3):
        total += max(boxes[node, 0, k] - high[k], low[k] - boxes[node, 1, k], 0.0) ** 2
    return total


@compiled(inline="always")
def _squared_distance(points: np.ndarray, row: int, point: Corner) -> float:
    x, y, z = points[row, 0] - point[0], points[row, 1] - point[1], points[row, 2] - point[2]
    return x * x + y * y + z * z


@compiled(inline="always")
def _bits(value: float) -> np.int64:
    return np.float64(value).view(np.int64)
