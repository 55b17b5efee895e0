"""A user's cloud or mesh through the curve method, with an answer for each of its points."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.survey import NO_BRANCH
from skelight.errors import SkelightError
from skelight.geometry.candidates import MIN_POINTS
from skelight.geometry.preparation import surface_points
from skelight.skeleton import Skeleton

# ASPRS classes that are no part of a plant: ground, building and water; and noise. Rail and road
# (10 and 11) are not among them, since files before LAS 1.4 use those numbers for anything.
_LAS_GROUND = [2, 6, 9]
_LAS_NOISE = [7, 18]


def survey_cloud(
    solve: Callable[[np.ndarray], Skeleton], cloud: Cloud, diameter_at: float | None
) -> Skeleton:
    """Run `solve` on the points that may be a plant's, and label all the input's points."""
    points = surface_points(cloud)
    labels = np.full(len(points), Label.WOOD, np.uint8)
    if cloud.faces is None and (classes := cloud.attributes.get("classification")) is not None:
        labels[np.isin(classes, _LAS_GROUND)] = Label.GROUND
        labels[np.isin(classes, _LAS_NOISE)] = Label.STRAY
    rows = np.flatnonzero(labels == Label.WOOD) if labels.any() else slice(None)
    if labels.any() and len(labels[rows]) < MIN_POINTS:
        raise SkelightError("its LAS classes say that it is all ground, buildings or noise")
    skeleton = solve(points[rows])
    survey = skeleton.survey
    assert survey and survey.labels is not None and survey.point_branches is not None
    if not survey.tallies[:, :2].any():
        raise SkelightError(
            "it has no stem, limb or leaf: it looks like ground or noise throughout"
        )
    survey.diameter_at = None if diameter_at is None else float(diameter_at)
    survey.ground += int((labels == Label.GROUND).sum())
    branches = np.full(len(points), NO_BRANCH, np.int32)
    labels[rows], branches[rows] = survey.labels, survey.point_branches
    if cloud.faces is not None:
        nearest = KDTree(points, balanced_tree=False).query(cloud.points)[1]
        labels, branches = labels[nearest], branches[nearest]
    survey.labels, survey.point_branches = labels, branches
    return skeleton
