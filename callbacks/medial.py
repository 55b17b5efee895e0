"""Metrics of medial skeletons.

Distances are in the frame where a shape's longest side spans [-1, 1]. A key that ends in
`_diagonal` is in the frame of Graph-SENet's tables, where its bounding box has a diagonal of 1.
"""

import numpy as np

from skelight.batch import Prediction
from skelight.metrics import medial as metrics

from .shape_metric import ShapeMetric


class ChamferDistance(ShapeMetric):
    """Between nodes and points: `chamfer` and `chamfer_diagonal`, both unsquared.

    Also `chamfer_squared`, as Graph-SENet's Eq. 15 is written.
    """

    def score(self, prediction: Prediction) -> dict[str, float]:
        sets = prediction.shape.points, prediction.skeleton.nodes
        distance = metrics.chamfer(*sets)
        return {
            "chamfer": distance,
            "chamfer_diagonal": distance / metrics.box_diagonal(prediction.shape.points),
            "chamfer_squared": metrics.chamfer(*sets, squared=True),
        }


class F1Score(ShapeMetric):
    """`f1` and `f1_diagonal`, between nodes and points.

    Args:
        within: the distance that counts as a match, in each of the two frames.
    """

    def __init__(self, within: float = 0.05) -> None:
        super().__init__()
        self.within = within

    def score(self, prediction: Prediction) -> dict[str, float]:
        points, nodes = prediction.shape.points, prediction.skeleton.nodes
        of_diagonal = self.within * metrics.box_diagonal(points)
        return {
            "f1": metrics.f1_score(points, nodes, self.within),
            "f1_diagonal": metrics.f1_score(points, nodes, of_diagonal),
        }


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
