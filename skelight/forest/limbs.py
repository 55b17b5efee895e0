"""Tracing a tree's limbs along its cheapest paths, the longest first, as in TEASAR (Sato et al.).

A path runs over the bark. Cylinders are fitted along it, and claim the points around them, so that
the paths beside it on the same limb end there.
"""

from typing import NamedTuple

import numpy as np

from skelight.forest.columns import ColumnIndex, rows_in_cylinder
from skelight.forest.sections import Section, fit_section, tolerance
from skelight.runtime.jit import compiled

_STEP = 2.0  # in local spacings, each of which is the reach of a point's neighbours
_THICKEST = 0.08  # a limb's radius, as a share of the way to its tip
_SWELL = 1.2  # the most that a radius may exceed the last one measured before it
_AGREEMENT = 1.3  # the greatest ratio between the radii of sections that confirm one another
_RUN_COST = 12.0  # the support that a run of agreeing sections needs to be believed
_SURPRISE = 6.0  # the support that a section loses for being e times as thick as expected


class Nodes(NamedTuple):
    """A tree's axis. Each node comes after its parent, and the trunk's nodes come first.

    Attributes:
        centres: (M, 3).
        parents: (M,) -1 for the root.
        radii: (M,) as fitted, or 0 where no cylinder is believed.
        residuals: (M,) see `Section`.
        seen: (M,) see `Section`.
        limits: (M,) the largest radius that the node can have.
        isolation: (M,) the share of the points around the node that lie on its own axis.
    """

    centres: np.ndarray
    parents: np.ndarray
    radii: np.ndarray
    residuals: np.ndarray
    seen: np.ndarray
    limits: np.ndarray
    isolation: np.ndarray


def empty_nodes(count: int) -> Nodes:
    return Nodes(np.zeros((count, 3)), np.arange(count) - 1, *np.zeros((5, count)))


class Scales(NamedTuple):
    """What is known of a tree's size before its limbs are traced.

    Attributes:
        least_length: a shorter shoot is not traced.
        noise: of the scanner.
        slenderness: the trunk's radius over the tree's height. Its limbs have about the same.
    """

    least_length: float
    noise: float
    slenderness: float


@compiled()
def trace_limbs(
    index: ColumnIndex,
    spacings: np.ndarray,
    previous: np.ndarray,
    tips: np.ndarray,
    owners: np.ndarray,
    nodes: Nodes,
    count: int,
    scales: Scales,
) -> int:
    """Add a chain to the first `count` of `nodes` for each of the `tips` that is still unclaimed.

    `previous` (N,) leads from each point towards the trunk. `owners` (N,) are the nodes that have
    claimed the points, or -1, and are filled in too. Returns the new count of nodes.
    """
    points = index.points
    path, along = np.empty(len(points), np.int64), np.zeros(len(points))
    for tip in tips:
        size, point = 0, tip
        while owners[point] < 0 and previous[point] >= 0:
            path[size], size, point = point, size + 1, previous[point]
        parent = owners[point]
        if parent < 0 or size < 3:
            continue
        rows = path[:size][::-1].copy()
        for i in range(1, size):
            along[i] = along[i - 1] + _distance(points[rows[i]], points[rows[i - 1]])
        if along[size - 1] < max(scales.least_length, _STEP * spacings[point], nodes.radii[parent]):
            continue
        first = count
        nodes.parents[first] = parent
        count = _fit_chain(index, spacings, rows, along[:size], owners, nodes, first, scales)
        _claim(index, spacings, rows, owners, nodes, first, count, scales.noise)
    return count


@compiled()
def _fit_chain(
    index: ColumnIndex,
    spacings: np.ndarray,
    rows: np.ndarray,
    along: np.ndarray,
    owners: np.ndarray,
    nodes: Nodes,
    first: int,
    scales: Scales,
) -> int:
    """Put nodes along the path `rows`, from `first` on. Returns the number after the last."""
    points, last, noise = index.points, len(rows) - 1, scales.noise
    limit, reached = _SWELL * nodes.limits[nodes.parents[first]], 0.5 * _STEP * spacings[rows[0]]
    sections, gains = [], np.zeros(len(rows))
    at, node, radius = -1, first, 0.0
    while at < last:
        at = min(max(np.searchsorted(along, reached), at + 1), last)
        spacing, place, to_tip = spacings[rows[at]], points[rows[at]], along[last] - along[at]
        step = max(_STEP * spacing, 2 * radius)
        behind = points[rows[min(np.searchsorted(along, along[at] - step), max(at - 1, 0))]]
        ahead = points[rows[min(max(np.searchsorted(along, along[at] + step), at + 1), last)]]
        axis = (ahead - behind) / _distance(ahead, behind)
        most = min(limit, _THICKEST * to_tip + spacing / 2)
        near = rows_in_cylinder(index, place, axis, 0.6 * step, max(2.6 * most, 2.5 * spacing))
        _centre_on_twig(points, near, owners, place, axis, spacing, nodes, node)
        guess, free = Section(place, axis, 0.0, 0.0, 0.0, 0.0), near[owners[near] < 0]
        section = fit_section(points, free, guess, 2 * noise, most, most / 3 + noise, noise)
        radius = section.radius
        excess = np.log(max(radius / (scales.slenderness * to_tip + noise), 1.0))
        gains[node - first] = section.support - _SURPRISE * excess**2
        sections.append(section)
        node, reached = node + 1, along[at] + max(_STEP * spacing, 2 * radius)
    _keep_believed(sections, gains, nodes, first)
    return node


@compiled()
def _centre_on_twig(
    points: np.ndarray,
    near: np.ndarray,
    owners: np.ndarray,
    place: np.ndarray,
    axis: np.ndarray,
    spacing: float,
    nodes: Nodes,
    node: int,
) -> None:
    """Put a node at the mean of the nearest points, and measure its isolation."""
    centre, pull, core, halo = place.copy(), np.zeros(3), 0, 0
    for round_ in range(3):
        pull[:], core, halo = 0.0, 0, 0
        for row in near:
            along, squared = 0.0, 0.0
            for k in range(3):
                along += (points[row, k] - centre[k]) * axis[k]
                squared += (points[row, k] - centre[k]) ** 2
            squared -= along * along
            is_bark = owners[row] >= 0 and nodes.radii[owners[row]] > 0
            halo += squared < (2 * spacing) ** 2 and not is_bark
            if squared < spacing**2 and owners[row] < 0:
                core += 1
                for k in range(3):
                    pull[k] += points[row, k] - centre[k] - along * axis[k]
        for k in range(3 if round_ < 2 else 0):
            centre[k] += pull[k] / max(core, 1)
    nodes.centres[node], nodes.isolation[node] = centre, core / (halo + 1)


@compiled()
def _keep_believed(sections: list[Section], gains: np.ndarray, nodes: Nodes, first: int) -> None:
    """Give a chain's nodes those of their `sections` that lie in a run with enough `gains`.

    In a run, each section has about the radius of one of the two before it, and lies on its axis.
    """
    runs, totals = np.arange(len(sections)), np.zeros(len(sections))
    sizes = np.zeros(len(sections), np.int64)
    for i, section in enumerate(sections):
        if section.radius == 0:
            continue
        for j in range(max(i - 2, 0), i):
            if _agree(sections[j], section):
                runs[i] = runs[j]
        totals[runs[i]] += gains[i]
        sizes[runs[i]] += 1
    for i, section in enumerate(sections):
        node = first + i
        nodes.limits[node] = nodes.limits[nodes.parents[node]]
        if sizes[runs[i]] > 1 and totals[runs[i]] > _RUN_COST:
            nodes.centres[node], nodes.isolation[node] = section.centre, 1.0
            nodes.radii[node], nodes.limits[node] = section.radius, section.radius
            nodes.residuals[node], nodes.seen[node] = section.residual, section.seen


@compiled()
def _agree(a: Section, b: Section) -> bool:
    gap, along = _distance(a.centre, b.centre), 0.0
    for k in range(3):
        along += (b.centre[k] - a.centre[k]) * (a.axis[k] + b.axis[k]) / 2
    return a.radius / _AGREEMENT < b.radius < a.radius * _AGREEMENT and along > 0.9 * gap


@compiled()
def _claim(
    index: ColumnIndex,
    spacings: np.ndarray,
    rows: np.ndarray,
    owners: np.ndarray,
    nodes: Nodes,
    first: int,
    end: int,
    noise: float,
) -> None:
    """Give a chain the points around it, and those of its path `rows`."""
    for node in range(first, end):
        centre, radius = nodes.centres[node], nodes.radii[node]
        spacing, least = 0.0, np.inf
        for other in range(max(node - 3, first), min(node + 4, end)):
            if nodes.radii[node] == 0 and nodes.radii[other] > radius:
                radius = nodes.radii[other]
        for row in rows:
            gap = _distance(index.points[row], centre)
            if gap < least:
                spacing, least = spacings[row], gap
        behind, ahead = nodes.centres[max(node - 1, first)], nodes.centres[min(node + 1, end - 1)]
        if end - first == 1:
            behind = index.points[rows[0]]
        axis = (ahead - behind) / _distance(ahead, behind)
        half = 0.7 * max(_distance(behind, centre), _distance(ahead, centre), _STEP * spacing)
        reach = max(radius + 2 * tolerance(radius, noise), spacing)
        for row in rows_in_cylinder(index, centre, axis, half, reach):
            if owners[row] < 0:
                owners[row] = node
    node = first
    for row in rows:
        node = max(owners[row], node)
        owners[row] = node


@compiled()
def _distance(a: np.ndarray, b: np.ndarray) -> float:
    return np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2) + 1e-300
