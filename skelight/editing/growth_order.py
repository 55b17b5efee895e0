"""Putting an edited object's edges back in the order of growth, branch by branch."""

import heapq
from collections import defaultdict

import numpy as np

from skelight.geometry.vectors import unit


def growth_order(
    edges: np.ndarray, branches: np.ndarray, root: int, nodes: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Walk a connected graph from its root, and keep its former branches wherever they still fit.

    A branch that is walked in its former direction keeps its course. Any other takes the arm of a
    fork that is straightest and carries the most wood. Branches keep their former order.

    Args:
        edges: (E, 2) indices into `nodes` (M, 3) and `radii` (M,).
        branches: (E,) each edge's former branch.

    Returns:
        In the new order: the edges' rows (E,), the edges (E, 2) as they point away from the root,
        and whether each begins a branch (E,).
    """
    pairs, former = edges.tolist(), branches.tolist()
    arms: dict[int, list[tuple[int, int]]] = defaultdict(list)  # a node's edges, and their far ends
    for row, (tail, head) in enumerate(pairs):
        arms[tail].append((row, head))
        arms[head].append((row, tail))
    loads = _carried_volumes(arms, root, nodes, radii)
    walked: dict[int, tuple[int, int, bool]] = {}
    reached, waiting = {root}, list[tuple[int, int, int]]()

    def best_arm(node: int, arrival: int | None) -> tuple[int, int] | None:
        free = [arm for arm in arms[node] if arm[0] not in walked]
        forward = [arm for arm in free if pairs[arm[0]][0] == node]
        if arrival is None:
            kept, heading = forward if forward == free else [], np.zeros(3)
        else:
            was_forward = pairs[arrival][1] == node
            kept = [arm for arm in forward if was_forward and former[arm[0]] == former[arrival]]
            heading = nodes[node] - nodes[walked[arrival][0]]

        def merit(arm: tuple[int, int]) -> float:
            return loads[arm[1]] * (1 + unit(nodes[arm[1]] - nodes[node]) @ unit(heading))

        best = kept[0] if kept else max(free, key=merit, default=None)
        for row, head in free:
            if (row, head) != best:
                heapq.heappush(waiting, (row, node, head))
        return best

    def walk(tail: int, arm: tuple[int, int] | None) -> None:
        begins = True
        while arm and arm[0] not in walked:
            row, head = arm
            walked[row] = tail, head, begins
            if head in reached:  # it closes a loop
                return
            reached.add(head)
            tail, arm, begins = head, best_arm(head, row), False

    walk(root, best_arm(root, None))
    while waiting:
        row, tail, head = heapq.heappop(waiting)
        walk(tail, (row, head))
    steps = np.array(list(walked.values()), np.int64).reshape(-1, 3)
    return np.array(list(walked), np.int64), steps[:, :2], steps[:, 2].astype(bool)


def _carried_volumes(
    arms: dict[int, list[tuple[int, int]]], root: int, nodes: np.ndarray, radii: np.ndarray
) -> dict[int, float]:
    """For each node, the volume (over pi) of its subtree in a breadth-first tree from the root."""
    order, parents = [root], {root: root}
    for node in order:
        for _, other in arms[node]:
            if other not in parents:
                parents[other] = node
                order.append(other)
    lengths = np.linalg.norm(nodes[order] - nodes[list(parents.values())], axis=1)
    loads = dict(zip(order, (lengths * radii[order] ** 2).tolist(), strict=True))
    for node in order[:0:-1]:
        loads[parents[node]] += loads[node]
    return loads
