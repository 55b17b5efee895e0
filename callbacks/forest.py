"""Metrics of forest plots, tree by tree."""

import numpy as np

from skelight.batch import Prediction
from skelight.metrics.forest import coverages, tree_errors, wood_iou

from .shape_metric import ShapeMetric

_ERRORS = {
    "diameter": ("dbh_error", 100),
    "height": ("tree_height_error", 1),
    "volume": ("tree_volume_error", 100),
    "trunk_volume": ("trunk_volume_error", 100),
}


class TreeScores(ShapeMetric):
    """`stem_recall`, `unlisted_stems`, `tree_mcov`, `wood_iou`, and errors of the matched trees.

    Those are `dbh_error` in cm, `tree_height_error` in m, and `tree_volume_error` and
    `trunk_volume_error` in %. Each is an unsigned mean, and also has its `worst_` in the plot.
    """

    def score(self, prediction: Prediction) -> dict[str, float]:
        shape, survey = prediction.shape, prediction.skeleton.survey
        if shape.trees is None or survey is None:
            return {}
        errors = tree_errors(shape.trees, shape.frame.restore(prediction.skeleton))
        matched = len(errors["diameter"])
        scores = {
            "stem_recall": matched / len(shape.trees),
            "unlisted_stems": float(len(survey.roots) - matched),
        }
        for column, (name, factor) in _ERRORS.items():
            if len(known := factor * abs(errors[column][np.isfinite(errors[column])])):
                scores |= {name: float(known.mean()), f"worst_{name}": float(known.max())}
        if shape.objects is not None and survey.point_objects is not None:
            scores["tree_mcov"] = float(coverages(shape.objects, survey.point_objects).mean())
        if shape.labels is not None and survey.labels is not None:
            scores["wood_iou"] = wood_iou(shape.labels, survey.labels)
        return scores
