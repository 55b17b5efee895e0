"""The per-shape results table."""

from pathlib import Path

from lightning.pytorch import Callback, LightningModule, Trainer

from skelight.io.tables import write_table

from .shape_metric import ShapeMetric, split_of


class ShapeTable(Callback):
    """Writes `shapes.csv` in the run's folder: every metric's latest score for every shape."""

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        folder = trainer.log_dir  # a broadcast, so every rank must ask
        table: dict[str, dict[str, object]] = {}
        for metric in getattr(trainer, "callbacks", []):
            if isinstance(metric, ShapeMetric):
                for name, row in metric.rows.items():
                    described = {"id": name, "category": row.category, "split": split_of(trainer)}
                    table.setdefault(name, dict(described)).update(row.scores)
        is_trial = trainer.sanity_checking or getattr(trainer, "fast_dev_run", False)
        if folder and trainer.is_global_zero and not is_trial:
            write_table([table[name] for name in sorted(table)], Path(folder) / "shapes.csv")

    on_test_end = on_validation_end
