"""Metrics, and the files that a run leaves."""

from .classes import ClassAccuracy
from .confusion import ConfusionMatrix
from .crops import HeadingInvariance, LeafTracking, PlantScores
from .curve import AxisError, ForkScore, LeafLabels, SizeErrors, Topology
from .forest import TreeScores
from .human import JointError, PartScores
from .learning_curves import LearningCurves
from .medial import AxisOffset, ChamferDistance, F1Score, ReconstructionError
from .prediction_writer import PredictionWriter
from .previews import Previews
from .shape_metric import ModuleScores, ShapeMetric
from .shape_table import ShapeTable

__all__ = [
    "AxisError",
    "AxisOffset",
    "ChamferDistance",
    "ClassAccuracy",
    "ConfusionMatrix",
    "F1Score",
    "ForkScore",
    "HeadingInvariance",
    "JointError",
    "LeafLabels",
    "LeafTracking",
    "LearningCurves",
    "ModuleScores",
    "PartScores",
    "PlantScores",
    "PredictionWriter",
    "Previews",
    "ReconstructionError",
    "ShapeMetric",
    "ShapeTable",
    "SizeErrors",
    "Topology",
    "TreeScores",
]
