"""Metrics of classifiers."""

from collections.abc import Iterable
from statistics import fmean

import numpy as np

from skelight.batch import Classification
from skelight.classifier.model import UNKNOWN

from .shape_metric import Row, ShapeMetric

_BINS = 15


class ClassAccuracy(ShapeMetric[Classification]):
    """`accuracy`, also for each class, and `class_accuracy`, the mean of those.

    They count `unknown` as a wrong answer. `unknown` is the share of shapes that get it, and
    `closed_set_accuracy` takes the likeliest class instead, as papers do. `calibration_error` is
    the mean gap between `confidence` and accuracy, in 15 bins of confidence.
    """

    def score(self, prediction: Classification) -> dict[str, float]:
        (label, confidence), true = prediction.probabilities[0], prediction.shape.category
        is_rejected = label == UNKNOWN and true != UNKNOWN
        return {
            "accuracy": float(label == true),
            "closed_set_accuracy": float(prediction.probabilities[is_rejected][0] == true),
            "unknown": float(is_rejected),
            "confidence": confidence,
        }

    def pooled(self, rows: Iterable[Row]) -> dict[str, float]:
        rows = list(rows)
        means = {
            k: v
            for k, v in super().pooled(rows).items()
            if k.startswith("accuracy") or "/" not in k
        }
        right, sure = np.array([[r.scores["accuracy"], r.scores["confidence"]] for r in rows]).T
        gaps = np.bincount(np.minimum(sure * _BINS, _BINS - 1).astype(int), sure - right)
        return means | {
            "class_accuracy": fmean(v for k, v in means.items() if k.startswith("accuracy/")),
            "calibration_error": np.abs(gaps).sum() / len(rows),
        }
