"""Carrying tips on across gaps, to join pieces and to close loops.

Surer links come first: contacts, then ends that face each other, then ends that point at a side,
then what is small beside its neighbour. Each rule gives its offers a cost, and says which fit.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from skelight.curve.graph import SkeletonGraph, best_of_each
from skelight.curve.link_candidates import Offers, longest_gaps, offers_of
from skelight.curve.loops import goes_round, loop_odds

Verdict = tuple[np.ndarray, np.ndarray]
Rule = Callable[[SkeletonGraph, Offers], Verdict]

_CONTACT, _CONTACT_TURN = 1.2, 0.6  # in sizes, and in radians
_MEETING, _FACING, _POINTING = 0.9, 1.5, 1.3  # the highest costs
_UNTAPERED = 0.88
_MAJOR = 0.2  # of its piece's largest radius: an end that is no twig
_BASE = 0.6  # likewise: an end that the rest of its piece may grow from
_LIKE = 0.85  # a ratio of radii that may be chance
_FRAGMENT = 0.25  # of the length of the piece that it joins
_NEAR = 0.12  # likewise, the gap
_SLIGHT, _FOOT = 0.03, 0.1  # of its points, and of its height
_ENDED = 0.5  # a chance of a true tip, which may touch its own plant but closes no loop


def bridged(wire: SkeletonGraph, loops: bool, up: int) -> SkeletonGraph:
    wire = _by_rules(wire, (_contacts, _facing_ends, _sides), loops)
    wire = wire.linked(_nearest_hosts(wire, up))
    return _by_rules(wire, (_loops,), loops) if loops else wire


def _by_rules(wire: SkeletonGraph, rules: tuple[Rule, ...], loops: bool) -> SkeletonGraph:
    offers = None
    for rule in rules:
        for _ in range(3):
            offers = offers or offers_of(wire)
            costs, fits = rule(wire, offers)
            pairs, is_settled = _chosen(wire, offers, costs, fits & (offers.apart | loops))
            if len(pairs):
                wire, offers = wire.linked(pairs), None
            if is_settled and (len(pairs) == 0 or rule in (_contacts, _facing_ends)):
                break
    return wire


def _contacts(wire: SkeletonGraph, offers: Offers) -> Verdict:
    """Ends that all but touch something."""
    meeting = _meeting(offers)
    touches = (offers.gaps < _CONTACT) & (offers.turns < _CONTACT_TURN)
    touches &= (offers.tapers > _UNTAPERED) | (offers.stoutness > _MAJOR)
    fits = touches | ((offers.gaps < 3) & (meeting < _MEETING))
    fits &= (offers.ended < _ENDED) | offers.apart
    return np.minimum(meeting, 1 + offers.far + offers.turns), fits


def _facing_ends(wire: SkeletonGraph, offers: Offers) -> Verdict:
    costs = _meeting(offers)
    lengths = wire.piece_lengths[wire.pieces[[offers.tips, offers.targets],]].sum(axis=0)
    near = (offers.far < 1) & (offers.spans < 1.5 * lengths)
    return costs, offers.apart & near & (costs < _FACING)


def _sides(wire: SkeletonGraph, offers: Offers) -> Verdict:
    """A piece runs on from its thick end, or a thick end runs on into a thinner piece.

    So a twig of one plant is not joined to the plant that it happens to point at.
    """
    own, other = wire.pieces[offers.tips], wire.pieces[offers.targets]
    costs = offers.far + 1.5 * offers.turns + 0.5 * offers.thinning.clip(0)
    thickest_ends = np.zeros(len(wire.piece_lengths))
    np.maximum.at(thickest_ends, own, offers.radii)
    is_base = (offers.stoutness > _BASE) & (offers.radii > _LIKE * thickest_ends[own])
    feeds = offers.radii > _LIKE * wire.piece_radii[other]
    joins = (is_base | feeds) & (offers.spans < 2 * wire.piece_lengths[own])
    adjoins = (offers.gaps < 3) & (offers.turns < 1)
    return costs, offers.apart & (adjoins | joins & (costs < _POINTING) & (offers.far < 1))


def _loops(wire: SkeletonGraph, offers: Offers) -> Verdict:
    odds = loop_odds(wire, offers)
    return -odds, (odds > 0) & ~offers.apart


def _nearest_hosts(wire: SkeletonGraph, up: int) -> np.ndarray:
    """(P, 2) a link from each fragment that points at nothing, to a much longer piece near it.

    A stake or a seedling is no fragment: it has many points, or stands beside its neighbour.
    """
    lengths = wire.piece_lengths[wire.pieces]
    ranks, gaps = np.floor(np.log2(lengths)), np.full(len(wire), np.inf)
    hosts = np.arange(len(wire))
    for rank in np.unique(ranks[ranks <= ranks.max() + np.log2(_FRAGMENT)]):
        own, others = ranks == rank, np.flatnonzero(ranks >= rank - np.log2(_FRAGMENT))
        gaps[own], nearest = KDTree(wire.centres[others]).query(wire.centres[own])
        hosts[own] = others[nearest]
    nodes = best_of_each(wire.pieces, gaps * (1 + wire.endings))
    hosts, gaps, other = hosts[nodes], gaps[nodes], wire.pieces[hosts[nodes]]
    near = gaps < np.minimum(longest_gaps(wire)[nodes], _NEAR * lengths[hosts])
    points, (low, high) = wire.piece_points, wire.piece_spans(up)
    stands = low < (low + _FOOT * (high - low))[other]
    adjoins = gaps - wire.radii[nodes] - wire.radii[hosts] < wire.blurs[nodes]
    fits = near & (adjoins | (points < _SLIGHT * points[other]) & ~stands)
    return np.column_stack([nodes, hosts])[fits]


def _meeting(offers: Offers) -> np.ndarray:
    return offers.far + offers.turns + offers.facing + 0.6 * np.abs(offers.thinning)


def _chosen(
    wire: SkeletonGraph, offers: Offers, costs: np.ndarray, fits: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The cheapest offers that fit, each tip once; and whether none had to wait for a new look."""
    own, other = wire.pieces[offers.tips], wire.pieces[offers.targets]
    rows = np.flatnonzero(fits)
    rows = rows[best_of_each(offers.tips[rows] * len(wire) + other[rows], costs[rows])]
    free, leaders = (2 - wire.degrees).tolist(), list(range(len(wire.piece_lengths)))
    pairs, is_settled = [], True

    def leader(piece: int) -> int:
        while leaders[piece] != piece:
            leaders[piece] = piece = leaders[leaders[piece]]
        return piece

    for row in rows[np.argsort(costs[rows], kind="stable")].tolist():
        tip, target = offers.tips[row], offers.targets[row]
        if free[tip] <= 0:
            continue
        a, b = leader(own[row]), leader(other[row])
        if (wire.degrees[target] < 2 and free[target] <= 0) or (a == b and own[row] != other[row]):
            is_settled = False
        elif a != b or goes_round(wire, tip, target, offers.spans[row]):
            free[tip], free[target], leaders[a] = free[tip] - 1, free[target] - 1, b
            pairs.append((tip, target))
    return np.array(pairs, np.int64), is_settled
