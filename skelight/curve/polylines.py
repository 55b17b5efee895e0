"""A graph as smooth polylines, each of which ends at a tip or on the side of another."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from skelight.curve.graph import SkeletonGraph
from skelight.curve.walks import HEADING_SPAN, distance, ends_of, half_edges_of
from skelight.runtime.jit import compiled

_SMOOTHING = 2.2  # in sizes
_STEP = 0.5  # in log radius: a larger one is a true swelling or narrowing, and is not smoothed
_MEETING_SLOTS = 8
_SAME_FORK = 1.5  # in sizes of the host


@dataclass
class Polylines:
    """Polyline s is `nodes[starts[s]:starts[s + 1]]`. A fork ends all its polylines but one."""

    nodes: np.ndarray
    starts: np.ndarray


def smoothed_graph(
    graph: SkeletonGraph, fit: Callable[[SkeletonGraph], SkeletonGraph] | None = None
) -> SkeletonGraph:
    """Smooth the polylines, put the forks where their axes meet, and carry the tips to the ends.

    `fit` may improve the polylines while they are apart.
    """
    if len(graph.edges) == 0:
        return graph
    polylines = polylines_of(graph)
    # A node is a polyline's own unless that polyline only ends on it.
    own = np.ones(len(polylines.nodes), bool)
    for ends in (polylines.starts[:-1], polylines.starts[1:] - 1):
        own[ends] = graph.degrees[polylines.nodes[ends]] == 1
    arrays = polylines.nodes, polylines.starts, own
    _trim(*arrays, graph.centres, graph.radii, graph.degrees)
    centres, radii = _smooth(
        *arrays, graph.centres, graph.radii, _SMOOTHING * graph.sizes, graph.weights
    )
    if fit is not None:
        paired = own[:-1] & own[1:]
        paired[polylines.starts[1:-1] - 1] = False
        chains = np.column_stack([polylines.nodes[:-1], polylines.nodes[1:]])[paired]
        better = fit(replace(graph, centres=centres, radii=radii, edges=chains))
        centres, radii = better.centres, better.radii
    edges = _reattach(*arrays, centres, graph.sizes, graph.directions, graph.support)
    edges = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]], axis=1), axis=0)
    graph = replace(graph, centres=centres, radii=radii, edges=edges)
    used = graph.degrees > 0
    return _extended(graph.keeping(used))


def polylines_of(graph: SkeletonGraph) -> Polylines:
    """At each fork, the two arms that best continue each other belong to one polyline."""
    half_edges = half_edges_of(graph)
    return Polylines(
        *_trace(
            half_edges.starts,
            half_edges.heads,
            half_edges.reverse,
            half_edges.headings,
            half_edges.log_radii,
        )
    )


def _extended(graph: SkeletonGraph) -> SkeletonGraph:
    tips, headings, _ = ends_of(graph, 3.0)
    forward = (np.vecdot(headings, graph.directions[tips]) > 0).astype(np.int64)
    centres = graph.centres.copy()
    centres[tips] += headings * graph.reaches[tips, forward, None]
    return replace(graph, centres=centres)


@compiled()
def _trace(
    starts: np.ndarray,
    heads: np.ndarray,
    reverse: np.ndarray,
    headings: np.ndarray,
    log_radii: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    partner = np.full(len(heads), -1)
    for node in range(len(starts) - 1):
        least, one, two = np.inf, -1, -1
        for a in range(starts[node], starts[node + 1]):
            for b in range(starts[node], a):
                cost = -0.8 * min(log_radii[a], log_radii[b])
                for axis in range(3):
                    cost += headings[a, axis] * headings[b, axis]
                if cost < least:
                    least, one, two = cost, a, b
        if one >= 0:
            partner[one], partner[two] = two, one
    nodes, firsts = np.empty(len(heads), np.int64), np.zeros(len(heads) + 1, np.int64)
    used, filled, count = np.zeros(len(heads), np.bool_), 0, 0
    for rings in (False, True):
        for first in range(len(heads)):
            if used[first] or (partner[first] >= 0 and not rings):
                continue
            nodes[filled], filled, arm = heads[reverse[first]], filled + 1, first
            while arm >= 0 and not used[arm]:
                used[arm] = used[reverse[arm]] = True
                nodes[filled], filled, arm = heads[arm], filled + 1, partner[reverse[arm]]
            count += 1
            firsts[count] = filled
    return nodes[:filled], firsts[: count + 1]


@compiled()
def _trim(
    nodes: np.ndarray,
    starts: np.ndarray,
    own: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    degrees: np.ndarray,
) -> None:
    """Disown the nodes of a polyline that lie in its host, where votes are a blend of both."""
    for polyline in range(len(starts) - 1):
        first, last = starts[polyline], starts[polyline + 1] - 1
        for end, step in ((first, 1), (last, -1)):
            fork, slot = nodes[end], end + step
            while (
                degrees[fork] > 2
                and abs(slot - end) < (last - first) // 3 + 1
                and degrees[nodes[slot]] == 2
                and distance(centres, fork, nodes[slot]) < radii[fork] + radii[nodes[slot]]
            ):
                own[slot], slot = False, slot + step


@compiled()
def _smooth(
    nodes: np.ndarray,
    starts: np.ndarray,
    own: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    widths: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Smooth centres (M, 3) and radii (M,) by local quadratic regression, which keeps bends.

    The weights are a bilateral filter's: Gaussian in `widths` (M,) along the polyline, and low for
    nodes of another radius. `weights` (M,) are the nodes' precisions.
    """
    smoothed, thickness = centres.copy(), radii.copy()
    along, sums = np.zeros(len(nodes)), np.empty(5)
    for slot in range(1, len(nodes)):
        along[slot] = along[slot - 1] + distance(centres, nodes[slot - 1], nodes[slot])
    shares, times = np.empty(17), np.empty(17)
    for polyline in range(len(starts) - 1):
        for slot in range(starts[polyline], starts[polyline + 1]):
            node = nodes[slot]
            if not own[slot] or weights[node] == 0:
                continue
            low, high = max(starts[polyline], slot - 8), min(starts[polyline + 1], slot + 9)
            sums[:], log_radius = 0.0, 0.0
            for other in range(low, high):
                t = times[other - low] = (along[other] - along[slot]) / widths[node]
                share = own[other] * np.sqrt(weights[nodes[other]]) * np.exp(-t * t / 2)
                share *= np.exp(-((np.log(radii[nodes[other]] / radii[node]) / _STEP) ** 4))
                shares[other - low] = share
                log_radius += share * np.log(radii[nodes[other]])
                for power in range(5):
                    sums[power], share = sums[power] + share, share * t
            s0, s1, s2, s3, s4 = sums[0], sums[1], sums[2] + 1e-4 * sums[0], sums[3], sums[4]
            s4 += 0.15 * s0  # straightens the ends, where a parabola is free to swing
            a, b, c = s2 * s4 - s3 * s3, sums[2] * s3 - s1 * s4, s1 * s3 - s2 * sums[2]
            smoothed[node], thickness[node] = 0.0, np.exp(log_radius / s0)
            for other in range(low, high):
                t = times[other - low]
                share = (
                    shares[other - low] * (a + b * t + c * t * t) / (a * s0 + b * s1 + c * sums[2])
                )
                for axis in range(3):
                    smoothed[node, axis] += share * centres[nodes[other], axis]
    return smoothed, thickness


@compiled()
def _reattach(
    nodes: np.ndarray,
    starts: np.ndarray,
    own: np.ndarray,
    centres: np.ndarray,
    sizes: np.ndarray,
    directions: np.ndarray,
    support: np.ndarray,
) -> np.ndarray:
    """The edges, with each polyline run straight on to where it passes closest to its host."""
    slot_of, is_fork = np.full(len(centres), -1), np.zeros(len(centres), np.bool_)
    for slot in np.flatnonzero(own):
        slot_of[nodes[slot]] = slot
    edges, count = np.empty((len(nodes), 2), np.int64), 0
    for polyline in range(len(starts) - 1):
        first, last = starts[polyline], starts[polyline + 1] - 1
        path = nodes[first : last + 1].copy()
        kept = own[first : last + 1].copy()
        inner = path[kept]
        for end in (0, -1):
            if not kept[end] and len(inner) and slot_of[path[end]] >= 0:
                arm = inner if end == 0 else inner[::-1].copy()
                host = slot_of[path[end]]
                owner = np.searchsorted(starts, host, "right")
                low, high = starts[owner - 1], starts[owner]
                hosts = nodes[low:high], own[low:high]
                reach = _MEETING_SLOTS
                if owner == polyline + 1:  # a loop that ends on itself must not meet its own start
                    reach = min(reach, (host - first if end == 0 else last - host) // 4)
                path[end] = _meeting(
                    arm, host - low, reach, *hosts, centres, sizes, directions, is_fork
                )
            kept[end] = True
        path = path[kept]
        for step in range(1, len(path)):
            edges[count, 0], edges[count, 1], count = path[step - 1], path[step], count + 1
    return edges[:count]


@compiled()
def _meeting(
    arm: np.ndarray,
    host: int,
    reach: int,
    nodes: np.ndarray,
    own: np.ndarray,
    centres: np.ndarray,
    sizes: np.ndarray,
    directions: np.ndarray,
    is_fork: np.ndarray,
) -> int:
    """The host's node nearest the line of `arm`. It is slid to the very place, unless a fork is.

    `nodes` are the host's polyline, of which `reach` on either side are tried. Its tips stay tips.
    """
    fork, start, far = nodes[host], arm[0], arm[0]
    for node in arm[1:]:
        if distance(centres, start, far) < HEADING_SPAN * sizes[start]:
            far = node
    heading = (centres[start] - centres[far]) / sizes[start]
    outward = heading if far != start else centres[fork] - centres[start]
    heading += 2 * directions[start] * np.sign((directions[start] * outward).sum())
    heading /= np.sqrt((heading * heading).sum()) + 1e-30
    best, least, place = host, np.inf, centres[fork].copy()
    for step in (-1, 1):
        slot = host
        while (
            0 <= slot + step < len(nodes)
            and own[slot]
            and own[slot + step]
            and abs(slot - host) < reach
        ):
            a, b = nodes[slot], nodes[slot + step]
            for share in (0.0, 0.25, 0.5, 0.75):
                ahead = squared = 0.0
                for axis in range(3):
                    offset = (1 - share) * centres[a, axis] + share * centres[b, axis]
                    offset -= centres[start, axis]
                    ahead, squared = ahead + offset * heading[axis], squared + offset * offset
                cost = np.sqrt(max(squared - max(ahead, 0.0) ** 2, 0.0)) + 0.12 * np.sqrt(squared)
                if cost < least:
                    best, least = min(max(slot + step * (share > 0.5), 1), len(nodes) - 2), cost
                    place = (1 - share) * centres[a] + share * centres[b]
            slot += step
    for slot in (best, best - 1, best + 1):
        node = nodes[min(max(slot, 0), len(nodes) - 1)]
        if is_fork[node] and ((centres[node] - place) ** 2).sum() < (_SAME_FORK * sizes[node]) ** 2:
            return node
    centres[nodes[best]], is_fork[nodes[best]] = place, True
    return nodes[best]
