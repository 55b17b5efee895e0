"""Metrics of plants, leaf by leaf. Every category weighs the same in the figure over all."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from statistics import fmean
from typing import Any
from zlib import crc32

import numpy as np
from lightning.pytorch import LightningModule, Trainer
from scipy.spatial.transform import Rotation

from skelight.batch import Prediction
from skelight.core.labels import Label
from skelight.measurements.growth import leaf_shapes, track_leaves
from skelight.metrics.leaves import matched_leaves, mean_coverage
from skelight.skeleton import Skeleton

from .shape_metric import Row, ShapeMetric

_HEIGHT_TOLERANCE, _HEADING_TOLERANCE = 0.05, 0.03
_STRAY_POINTS = 3  # the highest ones, which do not count towards the true height
_DATED = re.compile(r"(.*)_D(\d+)")


class _ByCategory(ShapeMetric):
    def pooled(self, rows: Iterable[Row]) -> dict[str, float]:
        figures, groups = super().pooled(rows), defaultdict(list)
        for name, value in figures.items():
            if "/" in name:
                groups[name.partition("/")[0]].append(value)
        return figures | {name: fmean(values) for name, values in groups.items()}


class PlantScores(_ByCategory):
    """`whole_plant`, `stem_iou`, `leaf_count_exact`, `leaf_mcov` and `leaf_area_error`.

    A plant is whole if it is one object whose height, from its lowest stem point, is within 5 %.
    The area's error is unsigned, in % of the plant's measured leaf area.
    """

    def score(self, prediction: Prediction) -> dict[str, float]:
        shape, survey = prediction.shape, prediction.skeleton.survey
        if shape.leaves is None or shape.labels is None or survey is None:
            return {}
        assert survey.point_leaves is not None
        rows, heights = prediction.skeleton.measure().summary, shape.points[:, 2]
        ours, theirs = survey.labels == Label.WOOD, shape.labels == Label.WOOD
        top = np.sort(heights[shape.labels != Label.GROUND])[-_STRAY_POINTS]
        error = rows[0]["height"] / (top - heights[theirs].min(initial=top)) - 1
        count = len(np.unique(shape.leaves[shape.leaves >= 0]))
        scores = {
            "whole_plant": float(len(rows) == 1 and abs(error) < _HEIGHT_TOLERANCE),
            "stem_iou": float((ours & theirs).sum() / (ours | theirs).sum()),
            "leaf_count_exact": float(sum(row["leaves"] for row in rows) == count),
            "leaf_mcov": mean_coverage(survey.point_leaves, shape.leaves),
        }
        if shape.leaf_area is not None:
            area = sum(row["leaf_area"] for row in rows) * shape.frame.scale**2
            scores["leaf_area_error"] = float(100 * abs(area / shape.leaf_area[0] - 1))
        return scores


class HeadingInvariance(_ByCategory):
    """`heading_stable`: whether height, length and volume stay within 3 % at a random heading.

    It solves each shape again, turned about Z, so it needs the module `AxisField`.
    """

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        self.module: Any = pl_module

    def score(self, prediction: Prediction) -> dict[str, float]:
        angle = crc32(prediction.shape.id.encode()) % 360
        points = Rotation.from_euler("z", angle, degrees=True).apply(prediction.shape.points)
        first, turned = _totals(prediction.skeleton), _totals(self.module.solve(points))
        return {"heading_stable": float(np.allclose(turned, first, _HEADING_TOLERANCE, 0))}


class LeafTracking(_ByCategory):
    """`leaves_tracked`: of the leaves that were found on two dates running, those of one number.

    `leaves_found_and_tracked` is the same count over all true leaves of both dates. A leaf is found
    if its IoU with one of ours is over a half. Shapes are named `<plant>_D<day>`.
    """

    def row(self, prediction: Prediction) -> Row:
        shape, skeleton = prediction.shape, prediction.skeleton
        dated, survey = _DATED.fullmatch(shape.id), skeleton.survey
        if dated is None or shape.leaves is None or survey is None or survey.leaves is None:
            return Row(shape.category, {})
        assert survey.point_leaves is not None
        rows = {number: row for row, number in enumerate(survey.leaves.numbers.tolist())}
        matches = matched_leaves(survey.point_leaves, shape.leaves)
        found = {true: rows.get(ours) for true, ours in matches.items()}
        shapes = leaf_shapes(shape.frame.restore(skeleton))
        return Row(shape.category, {}, [dated[1], int(dated[2]), shapes, found])

    def pooled(self, rows: Iterable[Row]) -> dict[str, float]:
        series, outcomes = defaultdict(list), []
        for row in sorted((row for row in rows if row.samples), key=lambda row: row.samples[:2]):
            series[row.category, row.samples[0]].append(row.samples[2:])
        for (category, _), scans in series.items():
            numbers = track_leaves([shapes for shapes, _ in scans])
            named = [
                {true: None if row is None else own[row] for true, row in found.items()}
                for own, (_, found) in zip(numbers, scans, strict=True)
            ]
            for before, after in pairwise(named):
                for leaf in before.keys() & after.keys():
                    is_found = None not in (before[leaf], after[leaf])
                    kept = float(is_found and before[leaf] == after[leaf])
                    scores = {"leaves_tracked": kept} if is_found else {}
                    outcomes.append(Row(category, scores | {"leaves_found_and_tracked": kept}))
        return super().pooled(outcomes)


def _totals(skeleton: Skeleton) -> list[float]:
    rows = skeleton.measure().summary
    return [rows[0]["height"], *(sum(row[name] for row in rows) for name in ("length", "volume"))]
