"""A user's cloud or mesh through the curve method, with an answer for each of its points."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from skelight.core.cloud import Cloud
from skelight.core.labels import Label
from skelight.core.options import ExtractOptions
from skelight.core.organs import columns_of, organs_of
from skelight.core.survey import POINT_ROWS
from skelight.curve.voxels import voxel_surface
from skelight.errors import SkelightError
from skelight.geometry.candidates import MIN_POINTS
from skelight.geometry.preparation import surface_points
from skelight.skeleton import Skeleton

# ASPRS classes that are no part of a plant: ground, building and water; and noise. Rail and road
# (10 and 11) are not among them, since files before LAS 1.4 use those numbers for anything.
_LAS_GROUND = [2, 6, 9]
_LAS_NOISE = [7, 18]


def survey_cloud(
    solve: Callable[[np.ndarray, np.ndarray | None], Skeleton],
    cloud: Cloud,
    options: ExtractOptions,
) -> Skeleton:
    """Run `solve` on the points that may be a plant's, and on their organs if the user has them."""
    is_plain = cloud.faces is None and not cloud.attributes
    hollow = voxel_surface(cloud.points) if is_plain else None
    points, organs = surface_points(cloud) if hollow is None else hollow, None
    is_ground = is_noise = np.zeros(len(points), bool)
    if options.labels is not None:
        organs = _given_organs(cloud, options.labels, points)
    elif cloud.faces is None and (classes := cloud.attributes.get("classification")) is not None:
        is_ground, is_noise = np.isin(classes, _LAS_GROUND), np.isin(classes, _LAS_NOISE)
    kept = ~(is_ground | is_noise)
    if kept.sum() < min(MIN_POINTS, len(points)):
        raise SkelightError("its LAS classes say that it is all ground, buildings or noise")
    skeleton = solve(points if kept.all() else points[kept], organs)
    survey = skeleton.survey
    assert survey is not None
    survey.diameter_at = None if options.diameter_at is None else float(options.diameter_at)
    survey.ground += int(is_ground.sum())
    rows: np.ndarray | slice = slice(None)
    if cloud.faces is not None or hollow is not None:
        rows = KDTree(points, balanced_tree=False).query(cloud.points)[1]
    for name, none in POINT_ROWS.items():
        values = np.full(len(points), none)
        values[kept] = getattr(survey, name)
        if name == "labels":
            values[is_ground] = Label.GROUND
        setattr(survey, name, values[rows])
    return skeleton


def _given_organs(cloud: Cloud, request: str, points: np.ndarray) -> np.ndarray:
    """(N,) for `points`, which are the cloud's own or lie on its mesh."""
    (column,) = columns_of(request)
    if (values := cloud.attributes.get(column)) is None:
        raise SkelightError(f"it has no column {column} to take labels from")
    organs = organs_of(values, request)
    return organs if cloud.faces is None else organs[KDTree(cloud.points).query(points)[1]]
