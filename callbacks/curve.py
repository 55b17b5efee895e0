"""Metrics of curve skeletons. Each leaves out the shapes that have no truth for it."""

from collections.abc import Iterable
from statistics import StatisticsError, correlation

import numpy as np

from skelight.batch import Prediction, Shape
from skelight.core.labels import Label
from skelight.metrics import curve as scores
from skelight.skeleton import Skeleton

from .shape_metric import Row, ShapeMetric

_FORK_SHARE = 0.015  # of the diagonal, which is about what 1 cm is to a soybean


class AxisError(ShapeMetric):
    """`axis_error`: the two-way mean distance between the axes, unsquared, in % of the diagonal."""

    def score(self, prediction: Prediction) -> dict[str, float]:
        truth = _true_axis(prediction.shape)
        return {"axis_error": scores.axis_error(prediction.skeleton, truth)} if truth else {}


class SizeErrors(ShapeMetric):
    """`length_error` of the total, and the median `radius_error`, both unsigned and in %."""

    def score(self, prediction: Prediction) -> dict[str, float]:
        if (truth := _true_axis(prediction.shape)) is None:
            return {}
        return {
            "length_error": abs(scores.length_error(prediction.skeleton, truth)),
            "radius_error": scores.radius_error(prediction.skeleton, truth),
        }


class Topology(ShapeMetric):
    """`pieces_right`, `loops_right` and `tips_right`, and `topology` if all three counts are."""

    def score(self, prediction: Prediction) -> dict[str, float]:
        if (truth := _true_axis(prediction.shape)) is None:
            return {}
        ours, theirs = scores.topology(prediction.skeleton), scores.topology(truth)
        right = {f"{name}_right": float(ours[name] == theirs[name]) for name in ours}
        return right | {"topology": min(right.values())}


class ForkScore(ShapeMetric):
    """`fork_f`, `fork_precision` and `fork_recall` over all forks, matched one to one.

    Where angles are known, also `angle_correlation` and `angle_error` in degrees, over the matches.

    Args:
        within: the distance of a match, in the input's units. By default 1.5 % of the diagonal.
    """

    def __init__(self, within: float | None = None) -> None:
        super().__init__()
        self.within = within

    def row(self, prediction: Prediction) -> Row:
        shape, skeleton = prediction.shape, prediction.skeleton
        truth = _true_axis(shape)
        positions = truth.nodes[scores.forks_of(truth)] if truth else shape.forks
        if positions is None:
            return Row(shape.category, {})
        share = _FORK_SHARE * float(np.linalg.norm(np.ptp(shape.points, axis=0)))
        within = share if self.within is None else self.within / shape.frame.scale
        forks = scores.forks_of(skeleton)
        ours, theirs = scores.matches(skeleton.nodes[forks], positions, within)
        counts = {
            "forks_found": len(forks),
            "forks_true": len(positions),
            "forks_matched": len(ours),
        }
        angles = []
        if shape.fork_angles is not None:
            measured = scores.fork_angles(skeleton)[forks[ours]]
            pairs = np.column_stack([measured, shape.fork_angles[theirs]])
            angles = pairs[np.isfinite(pairs).all(axis=1)].tolist()
        return Row(shape.category, dict(counts), angles)

    def pooled(self, rows: Iterable[Row]) -> dict[str, float]:
        if not (rows := [row for row in rows if row.scores]):
            return {}
        found, true, matched = np.sum([list(row.scores.values()) for row in rows], axis=0)
        figures = {
            "fork_f": 2 * matched / (found + true) if found + true else 1.0,
            "fork_precision": matched / found if found else 1.0,
            "fork_recall": matched / true if true else 1.0,
        }
        pairs = np.array([pair for row in rows for pair in row.samples]).reshape(-1, 2)
        try:
            figures["angle_correlation"] = correlation(*pairs.T.tolist())
        except StatisticsError:  # too few matches
            return figures
        return figures | {"angle_error": np.abs(np.diff(pairs)).mean()}


class LeafLabels(ShapeMetric):
    """`wood_iou`, `leaf_iou` and `label_accuracy` over a leafy shape's points."""

    def score(self, prediction: Prediction) -> dict[str, float]:
        true, survey = prediction.shape.labels, prediction.skeleton.survey
        if true is None or survey is None or not (true == Label.LEAF).any():
            return {}
        figures = {"label_accuracy": float(np.mean(survey.labels == true))}
        for label in (Label.WOOD, Label.LEAF):
            ours, theirs = survey.labels == label, true == label
            if either := (ours | theirs).sum():
                figures[f"{label.name.lower()}_iou"] = float((ours & theirs).sum() / either)
        return figures


def _true_axis(shape: Shape) -> Skeleton | None:
    if shape.axis is None or shape.axis_edges is None:
        return None
    return Skeleton(shape.axis[:, :3], shape.axis[:, 3], shape.axis_edges, kind="curve")
