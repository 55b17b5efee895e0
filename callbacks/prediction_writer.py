"""What `predict` leaves."""

from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from skelight.cloud import Cloud
from skelight.errors import SkelightError


class PredictionWriter(Callback):
    """Writes `predictions/<id>.json` in the run's folder, in each shape's own frame and units.

    Args:
        formats: suffixes to write beside the JSON.
        up: the axis that points up in pictures.
    """

    def __init__(self, formats: tuple[str, ...] = (), up: str = "z") -> None:
        self.formats = dict.fromkeys(["json", *formats])
        self.up = up

    def on_predict_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.folder = Path(trainer.log_dir or ".").resolve() / "predictions"

    def on_predict_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        for prediction in outputs:
            shape, frame = prediction.shape, prediction.shape.frame
            stem = (self.folder / shape.id).resolve()
            if self.folder not in stem.parents:
                raise SkelightError(f"the shape id {shape.id!r} leads out of {self.folder}")
            cloud = Cloud(frame.centre + frame.scale * shape.points.astype(float))
            for suffix in self.formats:
                frame.restore(prediction.skeleton).save(f"{stem}.{suffix}", cloud, self.up)
