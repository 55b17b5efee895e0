"""The per-shape results table."""

from pathlib import Path
from typing import Any

from lightning.pytorch import Trainer

from skelight.export.tables import write_table

from .report import ReportCallback, log_media, wandb_of
from .shape_metric import ShapeMetric


class ShapeTable(ReportCallback):
    """Writes `shapes.csv` in the run's folder: every metric's latest score for every shape.

    W&B gets the worst of them, as `<split>/worst_shapes`.

    Args:
        worst_by: the column whose greatest values are the worst.
        worst: how many those are.
    """

    def __init__(self, worst_by: str = "loss", worst: int = 100) -> None:
        self.worst_by, self.worst = worst_by, worst

    def write(self, folder: Path, split: str, trainer: Trainer) -> None:
        table: dict[str, dict[str, Any]] = {}
        for metric in getattr(trainer, "callbacks", []):
            if isinstance(metric, ShapeMetric):
                for name, row in metric.rows.items():
                    described = {"id": name, "category": row.category, "split": split}
                    table.setdefault(name, described).update(row.scores)
        if not (rows := [table[name] for name in sorted(table)]):
            return
        write_table(rows, folder / "shapes.csv")
        if wandb_of(trainer):
            import wandb

            columns: list[Any] = list(dict.fromkeys(key for row in rows for key in row))
            worst = sorted(rows, key=lambda row: -row.get(self.worst_by, 0))[: self.worst]
            cells = [[row.get(name) for name in columns] for row in worst]
            log_media(trainer, f"{split}/worst_shapes", wandb.Table(columns, cells))
