"""Metrics of medial skeletons, in the frame where a shape's longest side spans [-1, 1]."""

import numpy as np

from skelight.batch import Prediction
from skelight.metrics import medial as metrics

from .shape_metric import ShapeMetric


class ChamferDistance(ShapeMetric):
    """Between nodes and points: `chamfer`, unsquared, and `chamfer_squared` as in Eq. 15."""

    def score(self, prediction: Prediction) -> dict[str, float]:
        sets = prediction.shape.points, prediction.skeleton.nodes
        return {
            "chamfer": metrics.chamfer(*sets),
            "chamfer_squared": metrics.chamfer(*sets, squared=True),
        }


class F1Score(ShapeMetric):
    """`f1` between nodes and points.

    Args:
        within: the distance that counts as a match.
    """

    def __init__(self, within: float = 0.05) -> None:
        super().__init__()
        self.within = within

    def score(self, prediction: Prediction) -> dict[str, float]:
        points, nodes = prediction.shape.points, prediction.skeleton.nodes
        return {"f1": metrics.f1_score(points, nodes, self.within)}


class ReconstructionError(ShapeMetric):
    """`reconstruction`, unsquared, between the points and the swept spheres.

    Args:
        step: the spacing of the spheres along edges and faces.
    """

    def __init__(self, step: float = 0.015) -> None:
        super().__init__()
        self.step = step

    def score(self, prediction: Prediction) -> dict[str, float]:
        points, skeleton = prediction.shape.points, prediction.skeleton
        return {"reconstruction": metrics.reconstruction_error(points, skeleton, self.step)}


class AxisOffset(ShapeMetric):
    """`axis_offset`: the median node's distance to the true medial axis, in true radii."""

    def score(self, prediction: Prediction) -> dict[str, float]:
        if prediction.shape.axis is None:
            return {}
        offsets = metrics.axis_offsets(prediction.skeleton.nodes, prediction.shape.axis)
        return {"axis_offset": float(np.median(offsets))}
