"""The geodesic kernel paper's Table 2 and matrices."""

from functools import partial
from typing import get_args

from skelight.kernel.complexes import Complex
from skelight.reproduction.matrices import draw_matrices
from skelight.reproduction.plan import Column, DataSet, Run, Table, TableRow

_MODELNET = DataSet("ModelNet40", "ModelNet40", (("root", "modelnet40"),))
# The paper's references 80 to 91.
_OTHERS = {
    "Pointwise CNN": "86.1",
    "Deep Sets": "87.1",
    "ECC": "87.4",
    "PointNet": "89.2",
    "ShapeContextNet": "90.0",
    "Flex-Convolution": "90.2",
    "Kd-Net": "90.6",
    "PointNet++": "90.7",
    "KCNet": "91.0",
    "DGCNN": "92.2",
    "PCNN": "92.3",
    "RS-CNN": "93.6",
}
_run = partial(
    Run,
    config="kernel_cnn/modelnet40",
    data=_MODELNET,
    more_tests=(("heading", "--data.turn=heading"), ("rotated", "--data.turn=any")),
)
_GRAPH_EPOCHS = "--trainer.max_epochs=40"
_POINTS = _run("points", options="--config ablation/points_alone")
#: The shipped classifier.
BOTH = _run("both", options=f"--model.frozen=true {_GRAPH_EPOCHS}", parent=_POINTS)
_ROWS = {
    "the paper's method": (("93.7",), _run("paper-cnn", config="paper/kernel_cnn/modelnet40")),
    "graph features alone": (
        (),
        _run("graph", options=f"--config ablation/graph_alone {_GRAPH_EPOCHS}"),
    ),
    "point features alone": ((), _POINTS),
    "both (skelight's default)": ((), BOTH),
}


def _matrices(kind: Complex) -> TableRow:
    run = Run(f"matrices-{kind}", data=_MODELNET, measure=partial(draw_matrices, kind))
    return TableRow((kind,), (), run, run)


TABLES = (
    Table(
        "kernel-2",
        "Geodesic kernel, Table 2: ModelNet40",
        "Accuracy in % on the official 2,468 test shapes with 1,024 points, with no voting. 6 % of "
        "the training shapes validate, and pick the checkpoint. Training shapes are upright. "
        "The paper's conclusion says 91.1 where its table says 93.7. It cites the other methods by "
        "number. Their names are inferred from these accuracies, not from its references.",
        ("method",),
        (
            Column("accuracy", "accuracy", ".1f", 100),
            Column("mean over classes", "class_accuracy", ".1f", 100),
            Column("at random headings", "heading:accuracy", ".1f", 100),
            Column("arbitrarily rotated", "rotated:accuracy", ".1f", 100),
            Column("calibration error", "calibration_error", ".1f", 100),
        ),
        (
            *(TableRow((name,), (accuracy,)) for name, accuracy in _OTHERS.items()),
            *(TableRow((label,), published, run, run) for label, (published, run) in _ROWS.items()),
        ),
    ),
    Table(
        "kernel-matrices",
        "Geodesic kernel, Figures 3 to 8: Eq. 8 between shapes",
        "Ten shapes each of airplane, car, person, plant and vase, with 10,000 points where the "
        "data has them. Each run's folder has the pictures. By chance, the nearest shape is of the "
        "same class for 18 %.",
        ("complex",),
        (
            Column("points", "points", ".0f"),
            Column("median within a class", "within", ".2f"),
            Column("between classes", "between", ".2f"),
            Column("nearest is of the class, %", "nearest", ".0f", 100),
        ),
        tuple(map(_matrices, get_args(Complex))),
    ),
)
