"""Metrics, and the files that a run leaves."""

from .curve import AxisError, ForkScore, LeafLabels, SizeErrors, Topology
from .human import JointError, PartScores
from .medial import AxisOffset, ChamferDistance, F1Score, ReconstructionError
from .prediction_writer import PredictionWriter
from .shape_metric import ModuleScores, ShapeMetric
from .shape_table import ShapeTable

__all__ = [
    "AxisError",
    "AxisOffset",
    "ChamferDistance",
    "F1Score",
    "ForkScore",
    "JointError",
    "LeafLabels",
    "ModuleScores",
    "PartScores",
    "PredictionWriter",
    "ReconstructionError",
    "ShapeMetric",
    "ShapeTable",
    "SizeErrors",
    "Topology",
]
