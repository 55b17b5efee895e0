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
class LinkCandidates:
    """A row per pair of a tip and a target node.

    Attributes:
        apart: whether they are on different components. Any other link would close a loop.
        gaps: the unseen length, in the tip's sizes.
        relative_gaps: the same as a share of the longest gap that is ever bridged.
        tip_angles: the angle at the tip, in radians.
        target_angles: the angle at the target if that is a tip too, and else infinite.
        radii: of the tip's end.
        log_radius_ratios: the log of that over the target's radius.
        tapers: that radius over the mean back to the last fork.
        tip_probabilities: the probability that the branch truly ends at the tip.
        junction_probabilities: that a branch leaves at the target, where none does yet.
        relative_radii: the end's radius over its component's largest.
    """

    tips: np.ndarray
    targets: np.ndarray
    apart: np.ndarray
    spans: np.ndarray
    gaps: np.ndarray
    relative_gaps: np.ndarray
    tip_angles: np.ndarray
    target_angles: np.ndarray
    radii: np.ndarray
    log_radius_ratios: np.ndarray
    tapers: np.ndarray
    tip_probabilities: np.ndarray
    junction_probabilities: np.ndarray
    relative_radii: np.ndarray


def link_candidates(graph: SkeletonGraph) -> LinkCandidates:
    tips, headings, radii = ends_of(graph, _END)
    behind = walk(graph, tips, graph.first_neighbours[tips], 80 * graph.sizes[tips], False)[1]
    tapers = radii / np.exp(behind)
    lone = np.flatnonzero(graph.degrees == 0)  # each is an end both ways
    tips, radii = (
        np.concatenate([tips, lone, lone]),
        np.append(radii, np.tile(graph.radii[lone], 2)),
    )
    headings = np.concatenate([headings, graph.directions[lone], -graph.directions[lone]])
    tapers, sizes = np.append(tapers, np.ones(2 * len(lone))), graph.sizes[tips]
    reaches = longest_gaps(graph)[tips]
    end, targets = _targets_near(graph, tips, headings, reaches)
    steps = graph.centres[targets] - graph.centres[tips[end]]
    spans, toward = np.linalg.norm(steps, axis=1), unit(steps)
    width = graph.sizes[targets] + sizes[end]
    excused = np.arctan2(_EXCUSE * width, spans).clip(0, 0.6)
    gaps = (spans - width).clip(0) + 0.05 * spans

    def turn(cosines: np.ndarray) -> np.ndarray:
        return (np.arccos(cosines.clip(-1, 1)) - excused).clip(0)

    end_at = np.full(len(graph), -1)
    end_at[tips] = np.arange(len(tips))
    other = end_at[targets]
    back = -np.vecdot(toward, headings[other])
    back = np.where(graph.degrees[targets] == 0, np.abs(back), back)
    near_fork = (graph.degrees > 2) | (graph.adjacency @ (graph.degrees > 2) > 0)
    return LinkCandidates(
        tips[end],
        targets,
        graph.components[tips[end]] != graph.components[targets],
        spans,
        gaps / sizes[end],
        gaps / reaches[end],
        turn(np.vecdot(toward, headings[end])),
        np.where(other >= 0, turn(back), np.inf),
        radii[end],
        np.log(radii[end] / np.where(other >= 0, radii[other], graph.radii[targets])),
        tapers[end],
        graph.end_probabilities[tips[end]],
        np.where(near_fork[targets], 0, graph.junction_probabilities[targets]),
        (radii / graph.component_radii[graph.components[tips]])[end],
    )


def longest_gaps(graph: SkeletonGraph) -> np.ndarray:
    """(M,) the furthest that a bridge from each node may go."""
    diagonal = np.linalg.norm(np.ptp(graph.centres, axis=0)) + 1e-9
    return np.minimum(_REACH_OF_SCENE * diagonal, _REACH_IN_SIZES * graph.sizes)


def _targets_near(
    graph: SkeletonGraph, tips: np.ndarray, headings: np.ndarray, reaches: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `tips`, and for each the nodes near its ray and the nearest other tips."""
    origins = graph.centres[tips]
    ahead = reaches[:, None] * _PROBES + 2 * graph.sizes[tips, None]
    probes = origins[:, None] + headings[:, None] * ahead[..., None]
    near_rays = KDTree(graph.centres).query(probes, 4)[1].reshape(-1, 4 * len(_PROBES))
    near_tips = np.append(tips, len(graph))[KDTree(origins).query(origins, 9)[1]]
    found = np.sort(np.hstack([near_rays, near_tips]), axis=1)
    fresh = (np.diff(found, prepend=-1) > 0) & (found < len(graph)) & (found != tips[:, None])
    return np.nonzero(fresh)[0], found[fresh]
