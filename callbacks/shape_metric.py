"""Scores kept as one row per shape id, so that any number of devices gives the same means."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from skelight.batch import Answer
from skelight.runtime.ranks import merged_over_ranks


@dataclass
class Row:
    """One shape's scores. `samples` hold whatever else a figure over all shapes needs."""

    category: str
    scores: dict[str, float]
    samples: list[Any] = field(default_factory=list)


class ShapeMetric[Scored: Answer](Callback):
    """Logs each score's mean over shapes as `<split>/<name>`, and `<split>/<name>/<category>`."""

    def __init__(self) -> None:
        self.rows: dict[str, Row] = {}

    def score(self, prediction: Scored) -> dict[str, float]:
        """One shape's scores. Leave out any that this shape has no truth for."""
        raise NotImplementedError

    def row(self, prediction: Scored) -> Row:
        """What is kept of one shape. Override this to keep `samples` too."""
        return Row(prediction.shape.category, self.score(prediction))

    def pooled(self, rows: Iterable[Row]) -> dict[str, float]:
        """The figures to log. Override this for one that is no mean over shapes."""
        columns = defaultdict(list)
        for row in rows:
            for name, value in row.scores.items():
                columns[name].append(value)
                columns[f"{name}/{row.category}"].append(value)
        return {name: fmean(values) for name, values in columns.items()}

    def on_validation_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.rows = {}

    def on_validation_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        for prediction in outputs:
            self.rows[prediction.shape.id] = self.row(prediction)

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.rows = merged_over_ranks(self.rows)
        for name, value in sorted(self.pooled(self.rows.values()).items()):
            pl_module.log(f"{split_of(trainer)}/{name}", float(value), sync_dist=True)

    on_test_epoch_start = on_validation_epoch_start
    on_test_batch_end = on_validation_batch_end
    on_test_epoch_end = on_validation_epoch_end


class ModuleScores(ShapeMetric):
    """The scores that the module computed itself, such as `loss` and `link_f1`."""

    def score(self, prediction: Answer) -> dict[str, float]:
        return prediction.scores


def split_of(trainer: Trainer) -> str:
    """The prefix of the keys that are logged now: `test` or `val`."""
    return "test" if trainer.testing else "val"
