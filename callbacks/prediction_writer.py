"""What `predict` leaves."""

from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from skelight.batch import Classification, Prediction
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.export.tables import write_table
from skelight.runtime.ranks import merged_over_ranks


class PredictionWriter(Callback):
    """Writes `predictions/<id>.json` in the run's folder, in each shape's own frame and units.

    A classifier's answers go into one table, `predictions.csv`.

    Args:
        formats: suffixes to write beside the JSON.
        up: the axis that points up in pictures.
    """

    def __init__(self, formats: tuple[str, ...] = (), up: str = "z") -> None:
        self.formats = dict.fromkeys(["json", *formats])
        self.up = up

    def on_predict_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.folder = Path(trainer.log_dir or ".").resolve() / "predictions"
        self.classes: dict[str, dict[str, object]] = {}

    def on_predict_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        for answer in outputs:
            if isinstance(answer, Classification):
                name, (label, chance) = answer.shape.id, answer.probabilities[0]
                self.classes[name] = {"id": name, "class": label, "probability": chance}
            else:
                self._write(answer)

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if (rows := merged_over_ranks(self.classes)) and trainer.is_global_zero:
            write_table([rows[name] for name in sorted(rows)], self.folder.with_suffix(".csv"))

    def _write(self, prediction: Prediction) -> None:
        shape, frame = prediction.shape, prediction.shape.frame
        stem = (self.folder / shape.id).resolve()
        if self.folder not in stem.parents:
            raise SkelightError(f"the shape id {shape.id!r} leads out of {self.folder}")
        cloud = Cloud(frame.centre + frame.scale * shape.points.astype(float))
        for suffix in self.formats:
            frame.restore(prediction.skeleton).save(f"{stem}.{suffix}", cloud, self.up)
