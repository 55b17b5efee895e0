"""Metrics of human skeletons. Each also scores a prediction's variants, as `<name>_<variant>`."""

import numpy as np

from skelight.batch import Prediction
from skelight.bodies import joints as tree
from skelight.metrics.human import part_scores
from skelight.skeleton import Skeleton

from .shape_metric import ShapeMetric

_WITHIN = 100.0
_ARM_JOINTS = np.concatenate([tree.ELBOWS, tree.WRISTS])


class PartScores(ShapeMetric):
    """`accuracy` over a body's points, and `miou` over its parts."""

    def score(self, prediction: Prediction) -> dict[str, float]:
        true, figures = prediction.shape.parts, {}
        for suffix, skeleton in _answers(prediction).items():
            found = skeleton.body.labels if skeleton.body else None
            if (
                true is not None
                and found is not None
                and suffix not in ("_centroid", "_limit_radius")
            ):
                figures[f"accuracy{suffix}"], figures[f"miou{suffix}"] = part_scores(found, true)
        return figures


class JointError(ShapeMetric):
    """`mpjpe_mm`, the mean distance to the true joints, also for each joint, and `within_10cm`.

    `limbs_mm` is that distance for the shoulders, elbows, wrists, hips, knees and ankles, and
    `limbs_over_10cm` the share of bodies where it exceeds 100. `arms_within_10cm` counts elbows and
    wrists. Joints with no truth are left out, and `joints_left_out` counts them for each body.

    Args:
        millimetres: in a unit of the data set.
    """

    def __init__(self, millimetres: float = 1000.0) -> None:
        super().__init__()
        self.millimetres = millimetres

    def score(self, prediction: Prediction) -> dict[str, float]:
        shape = prediction.shape
        if shape.joints is None:
            return {}
        true, scale = tree.as_kinect(shape.joints), shape.frame.scale * self.millimetres
        each = {
            suffix: scale * np.linalg.norm(skeleton.nodes - true, axis=1)
            for suffix, skeleton in _answers(prediction).items()
        }
        errors = each[""]
        within = np.where(np.isnan(errors), np.nan, errors < _WITHIN)
        columns = {f"mpjpe_mm{suffix}": values for suffix, values in each.items()} | {
            "within_10cm": within,
            "arms_within_10cm": within[_ARM_JOINTS],
            "limbs_mm": errors[tree.LIMB_JOINTS],
            **{f"mpjpe_mm_{name}": errors[[joint]] for joint, name in enumerate(tree.NAMES)},
        }
        figures = {k: float(np.nanmean(v)) for k, v in columns.items() if np.isfinite(v).any()}
        figures["joints_left_out"] = float(np.isnan(errors).sum())
        if "limbs_mm" in figures:
            figures["limbs_over_10cm"] = float(figures["limbs_mm"] > _WITHIN)
        return figures


def _answers(prediction: Prediction) -> dict[str, Skeleton]:
    return {"": prediction.skeleton} | {f"_{k}": v for k, v in prediction.variants.items()}
