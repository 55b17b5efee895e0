"""Metrics, and the files that a run leaves."""

from .medial import AxisOffset, ChamferDistance, F1Score, ReconstructionError
from .prediction_writer import PredictionWriter
from .shape_metric import ModuleScores, ShapeMetric
from .shape_table import ShapeTable

__all__ = [
    "AxisOffset",
    "ChamferDistance",
    "F1Score",
    "ModuleScores",
    "PredictionWriter",
    "ReconstructionError",
    "ShapeMetric",
    "ShapeTable",
]
