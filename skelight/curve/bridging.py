"""Carrying tips on across gaps, to join pieces and to close loops.

Surer links come first: contacts, then ends that face each other, then ends that point at a side.
Each rule gives its offers a cost, and says which may join two pieces and which may close a loop.
A loop needs more evidence, since most scans are of one object and many objects are trees.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import dijkstra

from skelight.curve.offers import Offers, offers_of
from skelight.curve.wire import Wire, best_of_each

Verdict = tuple[np.ndarray, np.ndarray, np.ndarray]
Rule = Callable[[Wire, Offers], Verdict]

_CONTACT, _CONTACT_TURN = 1.2, 0.6  # in sizes, and in radians
_JOINING_ENDS, _LOOPING_ENDS = 1.7, 0.9  # the highest costs
_JOINING_SIDE, _LOOPING_SIDE = 1.3, 0.8
_UNTAPERED = 0.88
_MAJOR = 0.35  # of its piece's largest radius: an end that is no twig
_BASE = 0.6  # likewise: an end that the rest of its piece may grow from
_LIKE = 0.85  # a ratio of radii that may be chance
_ENDED, _BROKEN = 0.5, 0.4
_END_COST = 1.0
_HOLE = 10.0
_FRAGMENT = 0.25  # of the length of the piece that it joins


def bridged(wire: Wire, loops: bool) -> Wire:
    offers = None
    for rule in (_contacts, _facing_ends, _sides, _fragments):
        for _ in range(3):
            offers = offers or offers_of(wire)
            pairs, is_settled = _chosen(wire, offers, *rule(wire, offers), loops)
            if len(pairs):
                wire, offers = wire.linked(pairs), None
            if is_settled and not (len(pairs) and rule in (_sides, _fragments)):
                break
    return wire


def without_crumbs(wire: Wire) -> Wire:
    """Drop pieces too slight to be objects. The best supported one always stays."""
    points = np.bincount(wire.pieces, wire.support)
    lengths = wire.piece_lengths / wire.piece_mean(wire.sizes)
    slight = (lengths < 25) & (points < 0.03 * points.max())
    crumb = slight | (points < 20) | ((lengths < 3) & (points < 0.3 * points.max()))
    crumb[points.argmax()] = False
    return wire.keeping(~crumb[wire.pieces])


def _contacts(wire: Wire, offers: Offers) -> Verdict:
    """Mostly the loops that the spanning forest had to cut."""
    meeting = _meeting(offers)
    touches = (offers.gaps < _CONTACT) & (offers.turns < _CONTACT_TURN)
    touches &= (offers.tapers > _UNTAPERED) | (_stoutness(wire, offers) > _MAJOR)
    fits = touches | ((offers.gaps < 3) & (meeting < _LOOPING_ENDS))
    return np.minimum(meeting, 1 + offers.far + offers.turns), fits, fits & (offers.ended < _ENDED)


def _facing_ends(wire: Wire, offers: Offers) -> Verdict:
    costs, near = _meeting(offers), offers.far < 1
    lengths = wire.piece_lengths[wire.pieces[[offers.tips, offers.targets],]].sum(axis=0)
    netted = _is_netted(wire)[wire.pieces[offers.tips]]
    ended = (offers.ended + wire.tip_chances[offers.targets]) / 2
    likely = netted | (_stoutness(wire, offers) > _MAJOR) | (ended < _BROKEN)
    joins = near & (costs < _JOINING_ENDS) & (offers.spans < 1.5 * lengths)
    return (
        costs,
        joins,
        near & likely & (costs + _END_COST * (ended - 0.6) < _LOOPING_ENDS + 0.5 * netted),
    )


def _sides(wire: Wire, offers: Offers) -> Verdict:
    """A piece runs on from its thick end, or a thick end runs on into a thinner piece.

    So a twig of one plant is not joined to the plant that it happens to point at.
    """
    own, other = wire.pieces[offers.tips], wire.pieces[offers.targets]
    costs = offers.far + 1.5 * offers.turns + 0.5 * offers.thinning.clip(0)
    stoutness = _stoutness(wire, offers)
    thickest_ends = np.zeros(len(wire.piece_lengths))
    np.maximum.at(thickest_ends, own, offers.radii)
    is_base = (stoutness > _BASE) & (offers.radii > _LIKE * thickest_ends[own])
    feeds = offers.radii > _LIKE * _piece_radii(wire)[other]
    joins = (is_base | feeds) & (offers.spans < 2 * wire.piece_lengths[own])
    netted, untapered = _is_netted(wire)[own], offers.tapers > _UNTAPERED
    unseen = (wire.support[offers.targets] == 0) & (netted | untapered & (stoutness > _MAJOR))
    loops = unseen & (costs < _JOINING_SIDE) | netted & untapered & (costs < _LOOPING_SIDE)
    return costs, joins & (costs < _JOINING_SIDE) & (offers.far < 1), loops & (offers.far < 1)


def _fragments(wire: Wire, offers: Offers) -> Verdict:
    """What is small beside its neighbour joins it even where it has to turn."""
    own, other = wire.piece_lengths[wire.pieces[[offers.tips, offers.targets],]]
    costs = offers.far * (1 + offers.turns) + 0.2 * offers.turns
    small = np.minimum(own, other) < _FRAGMENT * np.maximum(own, other)
    near = small & (costs < 1.3) & (offers.spans < 0.12 * np.maximum(own, other))
    return costs, near | (offers.gaps < 3) & (offers.turns < 1), np.zeros(len(costs), bool)


def _meeting(offers: Offers) -> np.ndarray:
    return offers.far + offers.turns + offers.facing + 0.6 * np.abs(offers.thinning)


def _stoutness(wire: Wire, offers: Offers) -> np.ndarray:
    return offers.radii / _piece_radii(wire)[wire.pieces[offers.tips]]


def _piece_radii(wire: Wire) -> np.ndarray:
    """A radius near each piece's largest, which one swollen node does not decide."""
    return wire.piece_mean(wire.radii**4) / wire.piece_mean(wire.radii**3)


def _is_netted(wire: Wire) -> np.ndarray:
    """Per piece, whether it has too many loops to be a tree whose twigs touch."""
    nodes = np.bincount(wire.pieces)
    loops = np.bincount(wire.pieces[wire.edges[:, 0]], minlength=len(nodes)) - nodes + 1
    return 14 * loops > np.bincount(wire.pieces, wire.degrees == 1)


def _chosen(
    wire: Wire,
    offers: Offers,
    costs: np.ndarray,
    joins: np.ndarray,
    closes: np.ndarray,
    loops: bool,
) -> tuple[np.ndarray, bool]:
    """The cheapest offers that fit, each tip once; and whether none had to wait for a new look."""
    own, other = wire.pieces[offers.tips], wire.pieces[offers.targets]
    closes = closes & loops
    rows = np.flatnonzero(np.where(own == other, closes, joins))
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
            is_settled &= a == b and not closes[row]
        elif a != b or _goes_round(wire, tip, target, offers.spans[row]):
            free[tip], free[target], leaders[a] = free[tip] - 1, free[target] - 1, b
            pairs.append((tip, target))
    return np.array(pairs, np.int64), is_settled


def _goes_round(wire: Wire, tip: int, target: int, span: float) -> bool:
    """Whether the way through the graph is long enough to enclose a hole."""
    least = 2 * span + _HOLE * (wire.sizes[tip] + wire.sizes[target])
    return bool(dijkstra(wire.adjacency, indices=tip, limit=least)[target] > least)
