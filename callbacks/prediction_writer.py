"""What `predict` leaves."""

import json
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from skelight import __version__
from skelight.batch import Classification, Prediction
from skelight.core.cloud import Cloud
from skelight.errors import SkelightError
from skelight.export.tables import write_table
from skelight.kinds import identify, locate
from skelight.runtime.atomic import atomic_write
from skelight.runtime.ranks import merged_over_ranks
from skelight.training.predictions import CLASS_TABLE, FOLDER, class_row, save_prediction


class PredictionWriter(Callback):
    """Writes each shape's skeleton, points and point labels under `predictions/` in the run.

    They are in the shape's own frame and units. A classifier's answers go into one table,
    `predictions.csv`. `provenance.json` says which weights and data gave them.

    Args:
        formats: suffixes to write beside the JSON.
        up: the axis that points up in pictures.
    """

    def __init__(self, formats: tuple[str, ...] = (), up: str = "z") -> None:
        self.formats = [suffix for suffix in dict.fromkeys(formats) if suffix != "json"]
        self.up = up

    def on_predict_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.run = Path(trainer.log_dir or ".").resolve()
        self.classes: dict[str, dict[str, object]] = {}
        self.provenance = _provenance(trainer, pl_module)
        if trainer.is_global_zero:
            with atomic_write(self.run / "provenance.json") as temporary:
                temporary.write_text(json.dumps(self.provenance, indent=1) + "\n")

    def on_predict_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        for answer in outputs:
            if isinstance(answer, Classification):
                self.classes[answer.shape.id] = class_row(answer)
            else:
                self._write(answer)

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if (rows := merged_over_ranks(self.classes)) and trainer.is_global_zero:
            write_table([rows[name] for name in sorted(rows)], self.run / CLASS_TABLE)

    def _write(self, prediction: Prediction) -> None:
        shape, frame, folder = prediction.shape, prediction.shape.frame, self.run / FOLDER
        stem = (folder / shape.id).resolve()
        if folder not in stem.parents:
            raise SkelightError(f"the shape id {shape.id!r} leads out of {folder}")
        save_prediction(prediction, stem, self.provenance | {"shape": shape.id})
        cloud = Cloud(frame.centre + frame.scale * shape.points.astype(float))
        for suffix in self.formats:
            frame.restore(prediction.skeleton).save(f"{stem}.{suffix}", cloud, self.up)


def _provenance(trainer: Trainer, module: LightningModule) -> dict[str, Any]:
    """As `extract` records it. An ensemble of several files has a list of weights."""
    weights: Any = trainer.ckpt_path or module.hparams.get("weights")
    several = isinstance(weights, list)
    found = [identify(locate(name)) for name in (weights if several else [weights]) if name]
    data = getattr(trainer, "datamodule", None)
    return {
        "skelight": __version__,
        "weights": found if several else next(iter(found), None),
        "module": type(module).__name__,
        "data": data and type(data).__name__,
    }
