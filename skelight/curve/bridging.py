"""Carrying tips on across gaps, to join components and to close loops.

Surer links come first: contacts, then ends that face each other, then ends that point at a side,
then what is small beside its neighbour. Each rule gives its candidates a cost, and says which fit.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.link_candidates import LinkCandidates, link_candidates, longest_gaps
from skelight.curve.loops import encloses_hole, loop_odds

Assessment = tuple[np.ndarray, np.ndarray]
Rule = Callable[[SkeletonGraph, LinkCandidates], Assessment]

_CONTACT, _CONTACT_TURN = 1.2, 0.6  # in sizes, and in radians
_MEETING, _FACING, _POINTING = 0.9, 1.5, 1.3  # the highest costs
_UNTAPERED = 0.88
_MAJOR = 0.2  # of its component's largest radius: an end that is no twig
_BASE = 0.6  # likewise: an end that the rest of its component may grow from
_LIKE = 0.85  # a ratio of radii that may be due to noise
_FRAGMENT = 0.25  # of the length of the component that it joins
_NEAR = 0.12  # likewise, the gap
_UNSEEN = 0.7  # likewise, of the fragment's own length
_SLIGHT, _FOOT = 0.03, 0.1  # of its points, and of its height
_ENDED = 0.5  # a probability of a true tip, which may touch its own plant but closes no loop


def bridged(graph: SkeletonGraph, loops: bool) -> SkeletonGraph:
    """Bridge the gaps that the scan speaks for. Z is up."""
    graph = _by_rules(graph, (_contacts, _facing_ends, _sides), loops)
    graph = graph.linked(_nearest_hosts(graph))
    return _by_rules(graph, (_loops,), loops) if loops else graph


def in_one_piece(graph: SkeletonGraph) -> SkeletonGraph:
    """Join all components by their shortest gaps, growing from the largest as Prim's algorithm."""
    joined, pairs = graph.components == graph.component_points.argmax(), []
    gaps, hosts, latest = np.full(len(graph), np.inf), np.zeros(len(graph), int), joined
    while not joined.all():
        found, nearest = KDTree(graph.centres[latest]).query(graph.centres)
        hosts = np.where(found < gaps, np.flatnonzero(latest)[nearest], hosts)
        gaps = np.minimum(found, gaps)
        node = np.where(joined, np.inf, gaps).argmin()
        pairs.append((node, hosts[node]))
        latest = graph.components == graph.components[node]
        joined = joined | latest
    return graph.linked(np.array(pairs)) if pairs else graph


def _by_rules(graph: SkeletonGraph, rules: tuple[Rule, ...], loops: bool) -> SkeletonGraph:
    candidates = None
    for rule in rules:
        for _ in range(3):
            candidates = candidates or link_candidates(graph)
            costs, fits = rule(graph, candidates)
            pairs, is_settled = _chosen(graph, candidates, costs, fits & (candidates.apart | loops))
            if len(pairs):
                graph, candidates = graph.linked(pairs), None
            if is_settled and (len(pairs) == 0 or rule in (_contacts, _facing_ends)):
                break
    return graph


def _contacts(graph: SkeletonGraph, candidates: LinkCandidates) -> Assessment:
    """Ends that all but touch something."""
    meeting = _meeting(candidates)
    touches = (candidates.gaps < _CONTACT) & (candidates.tip_angles < _CONTACT_TURN)
    touches &= (candidates.tapers > _UNTAPERED) | (candidates.relative_radii > _MAJOR)
    fits = touches | ((candidates.gaps < 3) & (meeting < _MEETING))
    fits &= (candidates.tip_probabilities < _ENDED) | candidates.apart
    return np.minimum(meeting, 1 + candidates.relative_gaps + candidates.tip_angles), fits


def _facing_ends(graph: SkeletonGraph, candidates: LinkCandidates) -> Assessment:
    costs = _meeting(candidates)
    lengths = graph.component_lengths[graph.components[[candidates.tips, candidates.targets],]].sum(
        axis=0
    )
    near = (candidates.relative_gaps < 1) & (candidates.spans < 1.5 * lengths)
    return costs, candidates.apart & near & (costs < _FACING)


def _sides(graph: SkeletonGraph, candidates: LinkCandidates) -> Assessment:
    """A component runs on from its thick end, or a thick end runs on into a thinner component.

    So a twig of one plant is not joined to the plant that it happens to point at.
    """
    own, other = graph.components[candidates.tips], graph.components[candidates.targets]
    costs = (
        candidates.relative_gaps
        + 1.5 * candidates.tip_angles
        + 0.5 * candidates.log_radius_ratios.clip(0)
    )
    thickest_ends = np.zeros(len(graph.component_lengths))
    np.maximum.at(thickest_ends, own, candidates.radii)
    is_base = (candidates.relative_radii > _BASE) & (candidates.radii > _LIKE * thickest_ends[own])
    feeds = candidates.radii > _LIKE * graph.component_radii[other]
    joins = (is_base | feeds) & (candidates.spans < 2 * graph.component_lengths[own])
    adjoins = (candidates.gaps < 3) & (candidates.tip_angles < 1)
    return costs, candidates.apart & (
        adjoins | joins & (costs < _POINTING) & (candidates.relative_gaps < 1)
    )


def _loops(graph: SkeletonGraph, candidates: LinkCandidates) -> Assessment:
    odds = loop_odds(graph, candidates)
    return -odds, (odds > 0) & ~candidates.apart


def _nearest_hosts(graph: SkeletonGraph) -> np.ndarray:
    """(P, 2) a link from each fragment that points at nothing, to a much longer component near it.

    A stake or a seedling is no fragment: it has many points, or stands beside its neighbour.
    """
    lengths = graph.component_lengths[graph.components]
    ranks, gaps = np.floor(np.log2(lengths)), np.full(len(graph), np.inf)
    hosts = np.arange(len(graph))
    for rank in np.unique(ranks[ranks <= ranks.max() + np.log2(_FRAGMENT)]):
        own, others = ranks == rank, np.flatnonzero(ranks >= rank - np.log2(_FRAGMENT))
        gaps[own], nearest = KDTree(graph.centres[others]).query(graph.centres[own])
        hosts[own] = others[nearest]
    nodes = best_of_each(graph.components, gaps * (1 + graph.tip_probabilities))
    hosts, gaps, other = hosts[nodes], gaps[nodes], graph.components[hosts[nodes]]
    near = gaps < np.minimum(longest_gaps(graph)[nodes], _NEAR * lengths[hosts])
    points, (low, high) = graph.component_points, graph.component_heights
    stands = low < (low + _FOOT * (high - low))[other]
    adjoins = gaps - graph.radii[nodes] - graph.radii[hosts] < graph.noise_scales[nodes]
    is_loose = gaps > _UNSEEN * graph.component_lengths
    fits = near & (adjoins | (points < _SLIGHT * points[other]) & ~stands & ~is_loose)
    return np.column_stack([nodes, hosts])[fits]


def _meeting(candidates: LinkCandidates) -> np.ndarray:
    return (
        candidates.relative_gaps
        + candidates.tip_angles
        + candidates.target_angles
        + 0.6 * np.abs(candidates.log_radius_ratios)
    )


def _chosen(
    graph: SkeletonGraph, candidates: LinkCandidates, costs: np.ndarray, fits: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The cheapest candidates that fit, each tip once; and whether none had to be put off."""
    own, other = graph.components[candidates.tips], graph.components[candidates.targets]
    rows = np.flatnonzero(fits)
    rows = rows[best_of_each(candidates.tips[rows] * len(graph) + other[rows], costs[rows])]
    free, leaders = (2 - graph.degrees).tolist(), list(range(len(graph.component_lengths)))
    pairs, is_settled = [], True

    def leader(component: int) -> int:
        while leaders[component] != component:
            leaders[component] = component = leaders[leaders[component]]
        return component

    for row in rows[np.argsort(costs[rows], kind="stable")].tolist():
        tip, target = candidates.tips[row], candidates.targets[row]
        if free[tip] <= 0:
            continue
        a, b = leader(own[row]), leader(other[row])
        if (graph.degrees[target] < 2 and free[target] <= 0) or (a == b and own[row] != other[row]):
            is_settled = False
        elif a != b or encloses_hole(graph, tip, target, candidates.spans[row]):
            free[tip], free[target], leaders[a] = free[tip] - 1, free[target] - 1, b
            pairs.append((tip, target))
    return np.array(pairs, np.int64), is_settled
