"""The links that a graph's tips could make, and what speaks for each."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skelight.curve.graph import SkeletonGraph
from skelight.curve.walks import ends_of, walk
from skelight.geometry.vectors import unit

_PROBES = np.array([0.0, 0.05, 0.11, 0.2, 0.33, 0.5, 0.75])  # along a tip's ray, in reaches
_REACH_OF_SCENE = 0.14  # of the diagonal
_REACH_IN_SIZES = 70.0
_END = 3.5  # in sizes: the stretch that gives an end its direction and radius
_EXCUSE = 0.45  # of both ends' sizes: how far a ray may miss for free


@dataclass
class Offers:
    """A row per pair of a tip and a target node.

    Attributes:
        apart: whether they are on different pieces. Any other link would close a loop.
        gaps: the unseen length, in the tip's sizes.
        far: the same as a share of the longest gap that is ever bridged.
        turns: the angle at the tip, in radians.
        facing: the angle at the target if that is a tip too, and else infinite.
        radii: of the tip's end.
        thinning: the log of that over the target's radius.
        tapers: that radius over the mean back to the last fork.
        ended: the chance that the branch truly ends at the tip.
        awaited: the chance that a branch leaves the target which the graph does not have yet.
        stoutness: the end's radius over its piece's largest.
    """

    tips: np.ndarray
    targets: np.ndarray
    apart: np.ndarray
    spans: np.ndarray
    gaps: np.ndarray
    far: np.ndarray
    turns: np.ndarray
    facing: np.ndarray
    radii: np.ndarray
    thinning: np.ndarray
    tapers: np.ndarray
    ended: np.ndarray
    awaited: np.ndarray
    stoutness: np.ndarray


def offers_of(wire: SkeletonGraph) -> Offers:
    tips, headings, radii = ends_of(wire, _END)
    behind = walk(wire, tips, wire.first_neighbours[tips], 80 * wire.sizes[tips], False)[1]
    tapers = radii / np.exp(behind)
    lone = np.flatnonzero(wire.degrees == 0)  # each is an end both ways
    tips, radii = np.concatenate([tips, lone, lone]), np.append(radii, np.tile(wire.radii[lone], 2))
    headings = np.concatenate([headings, wire.directions[lone], -wire.directions[lone]])
    tapers, sizes = np.append(tapers, np.ones(2 * len(lone))), wire.sizes[tips]
    reaches = longest_gaps(wire)[tips]
    end, targets = _candidates(wire, tips, headings, reaches)
    steps = wire.centres[targets] - wire.centres[tips[end]]
    spans, toward = np.linalg.norm(steps, axis=1), unit(steps)
    width = wire.sizes[targets] + sizes[end]
    excused = np.arctan2(_EXCUSE * width, spans).clip(0, 0.6)
    gaps = (spans - width).clip(0) + 0.05 * spans

    def turn(cosines: np.ndarray) -> np.ndarray:
        return (np.arccos(cosines.clip(-1, 1)) - excused).clip(0)

    end_at = np.full(len(wire), -1)
    end_at[tips] = np.arange(len(tips))
    other = end_at[targets]
    back = -np.vecdot(toward, headings[other])
    back = np.where(wire.degrees[targets] == 0, np.abs(back), back)
    near_fork = (wire.degrees > 2) | (wire.adjacency @ (wire.degrees > 2) > 0)
    return Offers(
        tips[end],
        targets,
        wire.pieces[tips[end]] != wire.pieces[targets],
        spans,
        gaps / sizes[end],
        gaps / reaches[end],
        turn(np.vecdot(toward, headings[end])),
        np.where(other >= 0, turn(back), np.inf),
        radii[end],
        np.log(radii[end] / np.where(other >= 0, radii[other], wire.radii[targets])),
        tapers[end],
        wire.tip_chances[tips[end]],
        np.where(near_fork[targets], 0, wire.forkings[targets]),
        (radii / wire.piece_radii[wire.pieces[tips]])[end],
    )


def longest_gaps(wire: SkeletonGraph) -> np.ndarray:
    """(M,) the furthest that a bridge from each node may go."""
    diagonal = np.linalg.norm(np.ptp(wire.centres, axis=0)) + 1e-9
    return np.minimum(_REACH_OF_SCENE * diagonal, _REACH_IN_SIZES * wire.sizes)


def _candidates(
    wire: SkeletonGraph, tips: np.ndarray, headings: np.ndarray, reaches: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `tips`, and for each the nodes near its ray and the nearest other tips."""
    origins = wire.centres[tips]
    ahead = reaches[:, None] * _PROBES + 2 * wire.sizes[tips, None]
    probes = origins[:, None] + headings[:, None] * ahead[..., None]
    near_rays = KDTree(wire.centres).query(probes, 4)[1].reshape(-1, 4 * len(_PROBES))
    near_tips = np.append(tips, len(wire))[KDTree(origins).query(origins, 9)[1]]
    found = np.sort(np.hstack([near_rays, near_tips]), axis=1)
    fresh = (np.diff(found, prepend=-1) > 0) & (found < len(wire)) & (found != tips[:, None])
    return np.nonzero(fresh)[0], found[fresh]
