"""Pictures of a few answers."""

from pathlib import Path
from typing import Any

import numpy as np
from lightning.pytorch import LightningModule, Trainer

from skelight.batch import Answer, Classification
from skelight.runtime.atomic import atomic_write
from skelight.runtime.file_names import printable
from skelight.viz.colours import body_colours, label_colours
from skelight.viz.picture import draw, draw_cloud

from .report import ReportCallback, log_media, wandb_of

_MOST_POINTS = 4000
_ALONG_AN_EDGE = np.linspace(0, 1, 12)[:, None, None]
_RED = (220, 30, 30)


class Previews(ReportCallback):
    """Writes `previews.png`, and gives W&B the same shapes in 3D as `<split>/previews`.

    They are the first shapes, which show the progress of a fit, and the one of the greatest loss.

    Args:
        shapes: how many.
        up: the axis that points up, where a skeleton has none.
    """

    def __init__(self, shapes: int = 4, up: str = "y") -> None:
        self.count, self.up = shapes, up
        self.answers: list[Answer] = []

    def on_validation_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.answers = []

    def on_validation_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        seen, fixed = self.answers + outputs, self.count - 1
        worst = sorted(seen[fixed:], key=lambda answer: -answer.scores.get("loss", 0))
        self.answers = seen[:fixed] + worst[:1]

    on_test_epoch_start = on_validation_epoch_start
    on_test_batch_end = on_validation_batch_end

    def write(self, folder: Path, split: str, trainer: Trainer) -> None:
        from matplotlib.figure import Figure

        if not self.answers:
            return
        figure = Figure(figsize=(4 * len(self.answers), 4.4))
        row = figure.subplots(1, len(self.answers), squeeze=False)[0]
        for axes, answer in zip(row, self.answers, strict=True):
            if isinstance(answer, Classification):
                draw_cloud(axes, *_coloured(answer), self.up)
            else:
                draw(axes, answer.skeleton, _coloured(answer), answer.skeleton.up or self.up)
            axes.set_title(_caption(answer), fontsize=9, parse_math=False)
        with atomic_write(folder / "previews.png") as temporary:
            figure.savefig(temporary, dpi=90)
        if wandb_of(trainer):
            import wandb

            shown = [wandb.Object3D(_in_3d(a), caption=_caption(a)) for a in self.answers]
            log_media(trainer, f"{split}/previews", shown)


def _caption(answer: Answer) -> str:
    name = printable(answer.shape.id[-40:])
    if isinstance(answer, Classification):
        return f"{name}\n{answer.probabilities[0][0]}, {100 * answer.probabilities[0][1]:.0f} %"
    return name


def _coloured(answer: Answer) -> tuple[np.ndarray, np.ndarray]:
    """Some of the points, coloured by their labels or parts."""
    points = answer.shape.points
    colours = label_colours(np.zeros(len(points), int))
    if not isinstance(answer, Classification):
        if (survey := answer.skeleton.survey) and survey.labels is not None:
            colours = label_colours(survey.labels)
        elif (body := answer.skeleton.body) and body.labels is not None:
            colours = body_colours(body.labels)
    step = 1 + len(points) // _MOST_POINTS
    return points[::step], colours[::step]


def _in_3d(answer: Answer) -> np.ndarray:
    """(N, 6) positions and colours. The skeleton is drawn as red points along its edges."""
    rows = np.hstack(_coloured(answer))
    if isinstance(answer, Classification):
        return rows
    nodes = answer.skeleton.nodes
    starts, ends = nodes[answer.skeleton.edges.T]
    drawn = np.vstack([nodes, (starts + _ALONG_AN_EDGE * (ends - starts)).reshape(-1, 3)])
    return np.vstack([rows, np.hstack([drawn, np.tile(_RED, (len(drawn), 1))])])
