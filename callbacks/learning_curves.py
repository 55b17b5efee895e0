"""A picture of a fit's losses and scores."""

from collections import defaultdict
from math import ceil
from pathlib import Path

from lightning.pytorch import Trainer

from skelight.runtime.atomic import atomic_write
from skelight.training.scores import headlines, read_table

from .report import ReportCallback

_COLUMNS = 4


class LearningCurves(ReportCallback):
    """Writes `curves.png` from a fit's `metrics.csv`, with a panel for each of the main figures."""

    def write(self, folder: Path, split: str, trainer: Trainer) -> None:
        from matplotlib.figure import Figure

        if trainer.state.fn != "fit" or trainer.logger is None:
            return
        trainer.logger.save()
        if not (panels := _panels(folder / "metrics.csv")):
            return
        rows = ceil(len(panels) / _COLUMNS)
        figure = Figure(figsize=(3.6 * _COLUMNS, 2.8 * rows))
        figure.subplots_adjust(0.05, 0.12 / rows, 0.98, 1 - 0.12 / rows, 0.3, 0.4)
        for place, (name, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, _COLUMNS, place, title=name)
            for own, values in lines.items():
                style = "C0-" if own == "train" else "C1.-"
                axes.plot(list(values), list(values.values()), style, label=own, lw=1)
            axes.locator_params(nbins=3)
        figure.axes[0].legend(title="by step")
        with atomic_write(folder / "curves.png") as temporary:
            figure.savefig(temporary, dpi=80)


def _panels(table: Path) -> dict[str, dict[str, dict[int, float]]]:
    """By name, split and step. A step that a resumed run repeated counts once."""
    found: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in read_table(table) if table.exists() else []:
        for key, value in row.items():
            if value and key.count("/") == 1:
                split, name = key.split("/")
                found[name][split][int(row["step"])] = float(value)
    return {name: found[name] for name in headlines(found)}
