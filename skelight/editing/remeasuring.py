"""The figures that come from an object's points and not from its graph, after an edit."""

import numpy as np

from skelight.core.labels import Label
from skelight.core.leaves import Canopies
from skelight.core.skeleton_data import SkeletonData
from skelight.core.stand import upright_axes
from skelight.core.survey import NO_BRANCH, Survey
from skelight.editing.working_copy import WorkingCopy, objects_of_edges
from skelight.measurements.canopy import canopies_of
from skelight.measurements.forest_crowns import crown_base

_ESTIMATED = "It was corrected without its scan, so changed heights and canopies are estimates."


def remeasured[S: SkeletonData](after: S, plant: WorkingCopy, kept: list[int]) -> S:
    """Update the tallies, tops, canopies and crown bases of the objects that an edit changed.

    `kept` has, for each object of `after`, its number in the working copy `plant`.
    """
    assert after.survey is not None
    survey, scan = after.survey, plant.points
    edges_objects = objects_of_edges(after)
    up, former_tops = "xyz".index(survey.up), _former_tops(plant)
    for number, owner in enumerate(kept):
        if owner not in plant.rewired | plant.resized:
            continue
        rows = _rows_of_object(survey, number)
        if survey.labels is not None:
            on_leaves = np.count_nonzero(survey.labels[rows] == Label.LEAF)
            counts = np.array([len(rows) - on_leaves, on_leaves])
            survey.tallies[number, :2] = np.round(counts * _tally_per_label(plant))
        points = _outline(after, number) if scan is None or not len(rows) else scan[rows]
        if owner in plant.resized:
            top = points[points[:, up].argmax()]
            survey.tops[number] = former_tops.get(top[up], top)
            if survey.canopies is not None:
                _rescale_canopy(survey.canopies, number, plant, plant.origins[owner], points)
            has_changed = survey.canopies is not None or top[up] not in former_tops
            if scan is None and has_changed and _ESTIMATED not in after.warnings:
                after.warnings.append(_ESTIMATED)
        if after.stand is not None:
            foot, crown_bases = after.nodes[number, up], after.stand.crown_bases
            if scan is None or survey.point_branches is None:
                former_foot = plant.nodes[plant.former_roots[plant.origins[owner]], up]
                crown_bases[number] = max(crown_bases[number] + former_foot - foot, 0)
            else:
                trunk = survey.branches[edges_objects == number][:1]
                heights = scan[rows[~np.isin(survey.point_branches[rows], trunk)], up] - foot
                crown_bases[number] = crown_base(heights, survey.tops[number, up] - foot)
    return after


def _former_points(plant: WorkingCopy, number: int) -> np.ndarray:
    """(P, 3) of an object before the edit, or its outline if its points are not at hand."""
    assert plant.before.survey is not None
    if plant.points is not None:
        own = _is_explained(plant.before.survey) & (plant.former_objects == number)
        if own.any():
            return plant.points[own]
    return _outline(plant.before, number)


def _former_tops(plant: WorkingCopy) -> dict[float, np.ndarray]:
    """The recorded tops by the level of their objects' highest points, which show if they stay."""
    survey = plant.before.survey
    assert survey is not None
    up, numbers = "xyz".index(survey.up), plant.resized & set(range(len(survey.tops)))
    return {_former_points(plant, n)[:, up].max(): survey.tops[n] for n in numbers}


def _rescale_canopy(
    canopies: Canopies, number: int, plant: WorkingCopy, origin: int, points: np.ndarray
) -> None:
    """Change the figures that an object has from its `origin` by as much as its points changed.

    They were measured on a thinned scan, so figures from all `points` (P, 3) would make them jump.
    """
    assert plant.before.survey is not None
    axes = upright_axes(plant.before.survey.up)
    measured = canopies_of([_former_points(plant, origin)[:, axes], points[:, axes]])
    for name, (before, after) in vars(measured).items():
        figures = getattr(canopies, name)
        figures[number] = figures[number] * after / before if before > 0 else after


def _is_explained(survey: Survey) -> np.ndarray:
    """(N,) true for points on a branch or a leaf."""
    assert survey.labels is not None
    return (survey.labels == Label.LEAF) | (survey.point_branches != NO_BRANCH)


def _rows_of_object(survey: Survey, number: int) -> np.ndarray:
    if survey.labels is None:
        return np.empty(0, np.int64)
    return np.flatnonzero(_is_explained(survey) & (survey.point_objects == number))


def _tally_per_label(plant: WorkingCopy) -> float:
    """A mesh has labels for its vertices, but tallies of the points that were placed on it."""
    survey = plant.before.survey
    assert survey is not None
    return survey.tallies[:, :2].sum() / max(np.count_nonzero(_is_explained(survey)), 1)


def _outline(skeleton: SkeletonData, number: int) -> np.ndarray:
    """(P, 3) an object's nodes and midribs, which stand in for its points."""
    survey = skeleton.survey
    assert survey is not None
    own = np.append(skeleton.edges[objects_of_edges(skeleton) == number], survey.roots[number])
    if survey.leaves is None:
        return skeleton.nodes[own]
    midribs = survey.leaves.midribs[survey.leaves.objects == number]
    return np.vstack([skeleton.nodes[own], midribs.reshape(-1, 3)])
