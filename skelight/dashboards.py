"""A W&B dashboard per method. `python -m skelight.dashboards ENTITY` saves them to your account."""

import argparse
from dataclasses import dataclass
from typing import Any

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces


@dataclass(frozen=True)
class _Dashboard:
    losses: str
    scores: str
    has_labels: bool = False


_MEDIAL = "reconstruction chamfer f1"
DASHBOARDS = {
    "SkeletonPoint": _Dashboard("ball point_to_sphere sampling radius uniformity", _MEDIAL),
    "LinkGAE": _Dashboard("link_f1", f"link_f1 {_MEDIAL}"),
    "AxisField": _Dashboard("", "axis_error length_error radius_error topology fork_f", True),
    "EnsembleSeg": _Dashboard("parts", "mpjpe_mm within_10cm miou accuracy", True),
    "KernelCNN": _Dashboard("points graph", "accuracy class_accuracy calibration_error", True),
}


def dashboard(method: str, entity: str, project: str = "skelight") -> workspaces.Workspace:
    """It shows the runs of that module. Nothing is sent until its `save` is called."""
    own = DASHBOARDS[method]
    losses = ["train/loss", "val/loss", *(f"train/{name}" for name in own.losses.split())]
    pictures = ["val/previews", *["val/confusion"] * own.has_labels]
    sections: dict[str, list[Any]] = {
        "Scores": [_line(f"val/{name}") for name in own.scores.split()],
        "Losses": list(map(_line, losses)),
        "Shapes": [
            *(panels.MediaBrowser(title=key, media_keys=[key]) for key in pictures),
            panels.WeavePanelSummaryTable(table_name="val/worst_shapes"),
        ],
    }
    is_own = workspaces.Config("model.class_path") == f"skelight.lightning_modules.{method}"
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=method,
        sections=[
            workspaces.Section(name, shown, is_open=True) for name, shown in sections.items()
        ],
        runset_settings=workspaces.RunsetSettings(filters=workspaces.And(is_own)),
    )


def _line(key: str) -> panels.LinePlot:
    return panels.LinePlot(title=key, x="trainer/global_step", y=[key])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entity", help="your W&B user or team")
    parser.add_argument("--project", default="skelight")
    options = parser.parse_args()
    for name in DASHBOARDS:
        print(dashboard(name, options.entity, options.project).save().url)
