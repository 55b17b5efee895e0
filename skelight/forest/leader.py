"""A tree's trunk as nodes: its fitted part, and the leader that runs on from there to the top."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from skelight.forest.limbs import Nodes
from skelight.forest.tree_graph import TreeGraph
from skelight.forest.trunks import Trunk
from skelight.geometry.all_neighbours import nearest_neighbours
from skelight.geometry.point_graph import StepCosts, cheapest_paths, joined_links

_ASIDE = 1.5  # a leader's tip is worth its rise, less so many times its offset from the course
_SWEEP = 0.03  # of its length: how far a hidden leader may leave a straight line
_MOST_DETOUR = 1.4
_FORM = 0.7  # a radius goes by this power of the way to the top: 1 in a cone, 0.5 in a paraboloid
_HALF_SEEN, _WELL_SEEN = 0.5, 0.75  # of the circumference
# A poorly and a well seen fit under these shares of the taper are of a sliver of bark, or a twig.
_SLIVERS = 0.8, 0.55


def lay_trunk(nodes: Nodes, trunk: Trunk, foot: float, least_step: float) -> int:
    """Write the root and the trunk's sections into `nodes`, and return their number."""
    centre, radius = trunk.at_levels(np.array([foot]))
    nodes.centres[0], nodes.radii[0], count = centre[0], radius[0], 1
    for section in trunk.sections:
        last = nodes.centres[count - 1]
        rise = section.centre[2] - last[2]
        if rise < least_step:
            continue
        unseen = int(rise / max(5 * section.radius, 4 * least_step))
        shares = np.arange(1, unseen + 2)[:, None] / (unseen + 1)
        nodes.centres[count : count + unseen + 1] = last + shares * (section.centre - last)
        count += unseen + 1
        nodes.radii[count - 1] = section.radius
        nodes.residuals[count - 1], nodes.seen[count - 1] = section.residual, section.seen
    nodes.limits[:count] = trunk.at_levels(nodes.centres[:count, 2])[1]
    return count


def leader_path(
    graph: TreeGraph, is_bark: np.ndarray, trunk: Trunk, steps: StepCosts
) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest path from the trunk's end to a point that is high, and in line with it.

    `is_bark` (N,) marks the points that the trunk owns. Returns the point before each, (N,), and
    the tip, (1,); or (0,) if nothing is in line.
    """
    points, end, course = graph.points, trunk.sections[-1], trunk.course
    offsets, previous = points - end.centre, np.full(len(points), -1)
    rises = offsets[:, 2]
    asides = np.minimum(  # a leaning tree may turn upwards
        np.linalg.norm(offsets - rises[:, None] * course / course[2], axis=1),
        np.linalg.norm(offsets[:, :2], axis=1),
    )
    merits = np.where(is_bark | graph.is_stray, 0, rises - _ASIDE * asides)
    if not (merits.max() > 0 and is_bark.any()):
        return previous, np.arange(0)
    start = rises[is_bark].max() - 2 * end.radius
    # A graph of its own bridges the gaps here, however the rest of the crown is joined.
    rows = np.flatnonzero((rises >= start) & (is_bark | (asides < rises + 4 * end.radius)))
    links = joined_links(points[rows], *nearest_neighbours(points[rows], 8), np.inf)
    sources = np.flatnonzero(is_bark[rows])
    free = np.zeros(len(sources))
    paths = cheapest_paths(
        points[rows],
        links,
        graph.spacings[rows] / 2,
        graph.tolls[rows],
        sources,
        free,
        free + 1,
        steps,
    )
    previous[rows] = np.append(rows, -1)[paths.previous]
    return previous, merits.argmax(keepdims=True)


def straighten(nodes: Nodes, first: int, end: int, thickest: float, least_isolation: float) -> None:
    """Keep a hidden leader near the line between its seen parts: its path wanders in foliage.

    A line of points that stands clear is such a part, but only where the leader is no thicker than
    `thickest`. Elsewhere it is a twig that the path went along.
    """
    centres = nodes.centres[first - 1 : end]
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(centres, axis=0), axis=1)))
    chord = np.linalg.norm(centres[-1] - centres[0])
    if along[-1] > _MOST_DETOUR * chord:  # it went round by other limbs, so it shows no leader
        for column in (nodes.radii, nodes.residuals, nodes.seen, nodes.isolation):
            column[first:end] = 0
    is_free = uniform_filter1d(nodes.isolation[first - 1 : end], 5) < least_isolation
    is_free |= nodes.limits[first - 1 : end] * (1 - along / along[-1]) > thickest
    is_free &= nodes.radii[first - 1 : end] == 0
    is_free[[0, -1]] = False
    line = np.column_stack([np.interp(along, along[~is_free], a) for a in centres[~is_free].T])
    offsets, most = centres - line, _SWEEP * chord
    centres[:] = line + offsets * most / np.maximum(np.linalg.norm(offsets, axis=1), most)[:, None]
    free = np.flatnonzero(is_free)
    for _ in range(5):
        centres[free] = (centres[free - 1] + centres[free] + centres[free + 1]) / 3


def fill_trunk(nodes: Nodes, expected: np.ndarray, usual: float, top: float) -> None:
    """Infer the radii that the trunk's nodes lack. `usual` is its radius above the butt.

    A trunk tapers to a point at the level `top`. It also thins with its `expected` radii (K,), if
    they fall faster, as they do where it gives off heavy limbs.
    """
    count = len(expected)
    centres, radii = nodes.centres[:count], nodes.radii[:count]
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(centres, axis=0), axis=1)))
    to_top = along[-1] + max(top - centres[-1, 2], 0) + radii[0] - along

    def tapered(node: int, start: int, radius: float) -> float:
        shares = (to_top[node] / to_top[start]) ** _FORM, expected[node] / expected[start]
        return radius * min(shares)

    sure = 0
    for node in np.flatnonzero(radii)[1:].tolist():
        is_well_seen = bool(nodes.seen[node] >= _WELL_SEEN)
        if radii[node] < _SLIVERS[is_well_seen] * tapered(node, sure, min(radii[sure], usual)):
            radii[node] = nodes.residuals[node] = nodes.seen[node] = 0
        elif nodes.seen[node] >= _HALF_SEEN:
            sure = node
    known = np.flatnonzero(radii)
    radii[:] = np.interp(along, along[known], radii[known])
    last = int(known[-1])
    radii[last:] = [tapered(node, last, radii[last]) for node in range(last, count)]
