"""The frame in which a scan is solved: Z is up, and the heading follows from the scan itself."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from skelight.core.labels import Label
from skelight.curve.votes import AxisVotes
from skelight.geometry.vectors import unit
from skelight.skeleton import Skeleton

_ANGLE_STEP = 2.0**-20  # radians; rounding hides the order in which the points were summed
_SURE_GROUND, _LEAST_SHARE = 0.95, 0.05  # a probability; and of the cells, as less shows nothing
_LEAST_RISE, _LEAST_ALONG = 0.05, 0.6  # a bare plant: of its diagonal; of its wood, along one axis
_MARGIN = 0.6  # by which another axis must beat the assumed one, in scores of at most 2


def upright_rotation(points: np.ndarray, up: str) -> np.ndarray:
    """A rotation (3, 3) such that `points @ axes` stand on Z, with their plan skewed towards X.

    The scan then meets the octree's grid in one way, however it was turned about the vertical.
    """
    axes = np.roll(np.eye(3), "xyz".index(up) + 1, axis=0)
    plan, kept = (points - points[0]) @ axes[:, :2], np.ones(len(points), bool)
    for _ in range(2):  # leaves out far strays
        plan -= kept @ plan / kept.sum()
        squares = np.vecdot(plan, plan)
        kept = squares <= 4 * np.quantile(squares, 0.9)
    x, y = (kept * squares) @ plan
    bias = 1e-9 * (kept @ squares) * np.sqrt(squares[kept].max())  # decides for a symmetric plan
    angle = round(np.arctan2(y, x + bias) / _ANGLE_STEP) * _ANGLE_STEP
    cos, sin = np.cos(angle), np.sin(angle)
    return axes @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]


def rotated_back(skeleton: Skeleton, axes: np.ndarray, up: str) -> Skeleton:
    """The skeleton of `points @ axes`, in the frame of `points`."""
    survey = skeleton.survey
    assert survey is not None
    leaves = survey.leaves and replace(survey.leaves, midribs=survey.leaves.midribs @ axes.T)
    tops, midribs = survey.tops @ axes.T, survey.midribs @ axes.T
    survey = replace(survey, up=up, tops=tops, midribs=midribs, leaves=leaves)
    return replace(skeleton, nodes=skeleton.nodes @ axes.T, survey=survey)


def find_up(votes: AxisVotes, axes: np.ndarray, assumed: str, has_leaves: bool) -> str:
    """The input's axis that is clearly up, such as `y` or `-z`, or else the `assumed` one.

    A plant stands away from its ground. Without one, its thick stems run upward, and its leaves
    and twigs are above them. `axes` is the rotation of the votes' frame.
    """
    labels, means = votes.probabilities.argmax(axis=1), votes.cells.means
    is_wood, is_ground = labels == Label.WOOD, votes.probabilities[:, Label.GROUND] > _SURE_GROUND
    is_leaf = np.isin(labels, [Label.LEAF, Label.GROUND]) & ~is_ground
    if is_wood.mean() < _LEAST_SHARE / 2:
        return assumed
    areas = votes.cells.sides**2
    bulk = is_wood * areas * votes.radii
    along = bulk @ (votes.directions @ axes.T) ** 2 / bulk.sum()
    if is_ground.mean() > _LEAST_SHARE:
        plant, ground = means[is_wood | is_leaf][::8], means[is_ground]
        rise = (plant - ground[KDTree(ground).query(plant)[1]]).mean(axis=0)
    elif has_leaves and is_leaf.any():
        rise = np.average(means, 0, is_leaf * areas) - np.average(means, 0, bulk)
    else:
        lengths = is_wood * areas / votes.radii
        rise = np.average(means, 0, lengths) - np.average(means, 0, bulk * votes.radii)
        size = np.linalg.norm(np.ptp(means[is_wood], axis=0))
        if (axes @ rise)[along.argmax()] < _LEAST_RISE * size or along.max() < _LEAST_ALONG:
            return assumed
    rises = axes @ unit(rise)
    scores = np.append(along + rises, along - rises)
    best = int(scores.argmax())
    usual = "xyz".index(assumed)
    if scores[best] < scores[usual] + _MARGIN or along[best % 3] < along[usual]:
        return assumed
    return "-" * (best // 3) + "xyz"[best % 3]
