"""What is taken for what: classes of shapes, parts of bodies, or wood and leaves."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from lightning.pytorch import Trainer

from skelight.batch import Answer, Classification
from skelight.bodies import parts
from skelight.core.labels import Label
from skelight.export.tables import write_table
from skelight.viz.heat_map import write_heat_map

from .report import ReportCallback, log_media, wandb_of
from .shape_metric import Row, ShapeMetric

_CORNER = "true \\ found"
Count = tuple[str, str, int]


class ConfusionMatrix(ShapeMetric[Answer], ReportCallback):
    """Writes counts to `confusion.csv`, and each true class's shares to `confusion.png`.

    W&B gets that picture as `<split>/confusion`. A method that labels nothing writes neither.
    """

    def row(self, prediction: Answer) -> Row:
        return Row(prediction.shape.category, {}, _counts(prediction))

    def write(self, folder: Path, split: str, trainer: Trainer) -> None:
        totals: Counter[tuple[str, str]] = Counter()
        for row in self.rows.values():
            totals.update({(true, found): count for true, found, count in row.samples})
        if not (names := sorted({name for pair in totals for name in pair})):
            return
        rows = [{found: totals[true, found] for found in names} for true in names]
        write_table(
            [{_CORNER: true} | row for true, row in zip(names, rows, strict=True)],
            folder / "confusion.csv",
        )
        matrix = np.array([list(row.values()) for row in rows])
        picture = folder / "confusion.png"
        write_heat_map(matrix / matrix.sum(axis=1, keepdims=True).clip(1), names, names, picture)
        if wandb_of(trainer):
            import wandb

            shown = wandb.Image(str(picture), caption="rows are true, and columns found")
            log_media(trainer, f"{split}/confusion", shown)


def _counts(answer: Answer) -> list[Count]:
    shape = answer.shape
    if isinstance(answer, Classification):
        return [(shape.category, answer.probabilities[0][0], 1)]
    if body := answer.skeleton.body:
        return _of_points(shape.parts, body.labels, [*parts.NAMES, "no part"])
    if survey := answer.skeleton.survey:
        return _of_points(shape.labels, survey.labels, [label.name.lower() for label in Label])
    return []


def _of_points(
    true: np.ndarray | None, found: np.ndarray | None, names: Sequence[str]
) -> list[Count]:
    if true is None or found is None:
        return []
    pairs = Counter(zip(true.tolist(), found.tolist(), strict=True))
    known = dict(enumerate(names))
    return [(known.get(a, str(a)), known[b], count) for (a, b), count in pairs.items()]
