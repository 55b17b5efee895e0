"""W&B, offline, and the pictures that stand in for it."""

from pathlib import Path

import pytest
import wandb
import yaml
from matplotlib.image import imread

from skelight.dashboards import DASHBOARDS, dashboard
from tests.support import miniatures
from tests.support.known import logged, table
from tests.support.methods import METHODS, PAPER_BODIES, PAPER_POINTS

SECOND_VARIANT = {"SkeletonPoint": PAPER_POINTS, "EnsembleSeg": PAPER_BODIES}
SWEEP = Path(__file__).parents[2] / "configs/sweeps/loss_weights.yaml"


@pytest.fixture
def tracked(cli, monkeypatch):
    """Runs a command, and returns W&B's summary, its config and its folder."""
    found, finish = [], wandb.finish

    def noting(status):
        found.append((dict(wandb.run.summary), dict(wandb.run.config), Path(wandb.run.dir)))
        finish(status)

    def run(line):
        cli(line)
        return found.pop()

    monkeypatch.setattr(wandb, "finish", noting)
    yield run
    wandb.teardown()


def keys_of(panel):
    return getattr(panel, "y", None) or getattr(panel, "media_keys", None) or [panel.table_name]


@pytest.mark.pictures
@pytest.mark.parametrize("method", DASHBOARDS)
def test_every_panels_key_is_logged(tracked, body_bank, method):
    seen = {}
    for number, options in enumerate(filter(None, (SECOND_VARIANT.get(method), METHODS[method]))):
        run = Path(f"runs/{number}")
        summary, config, folder = tracked(f"fit {options} --config overlays/wandb --name {number}")
        seen |= summary
    workspace = dashboard(method, "nobody")
    wanted = {key for s in workspace.sections for panel in s.panels for key in keys_of(panel)}
    assert len(wanted) >= 9 and wanted <= seen.keys()
    assert config["model"]["class_path"] in str(workspace.runset_settings.filters)
    assert summary["val/loss"] == pytest.approx(logged(run, "val/loss")[-1])

    assert len(list(folder.glob("media/object3D/val/*.json"))) == 4
    (worst,) = (yaml.safe_load(f.read_text()) for f in folder.glob("media/table/val/*.json"))
    rows = sorted(table(run / "shapes.csv"), key=lambda row: -float(row["loss"]))
    assert [cells[0] for cells in worst["data"]] == [row["id"] for row in rows]
    for name in ("previews", "curves", *["confusion"] * ("val/confusion" in wanted)):
        assert imread(run / f"{name}.png").std() > 0.02


def test_the_sweep_sets_the_four_weights_and_checkpoints_become_artifacts(tracked, monkeypatch):
    aliases, log_artifact = {}, wandb.Run.log_artifact

    def noting(run, artifact, **options):
        aliases[artifact.metadata.get("original_filename")] = options.get("aliases")
        return log_artifact(run, artifact, **options)

    monkeypatch.setattr(wandb.Run, "log_artifact", noting)
    miniatures.point2skeleton(Path("data/shapenet"))
    sweep = yaml.safe_load(SWEEP.read_text())
    chosen = {name: bounds["max"] for name, bounds in sweep["parameters"].items()}
    arguments = " ".join(f"--{name}={value}" for name, value in chosen.items())
    line = " ".join(sweep["command"][1:]).replace("${args}", arguments)
    summary, _, folder = tracked(
        f"{line} --config overlays/smoke --config overlays/wandb_checkpoints --name a"
    )
    terms = [value * summary[f"train/{name[6:-7]}"] for name, value in chosen.items()]
    assert len(terms) == 4 and summary["train/loss"] == pytest.approx(sum(terms), rel=1e-5)
    assert sweep["metric"]["name"] in summary
    (log,) = folder.parent.glob("*.wandb")
    assert b"model.ckpt" in log.read_bytes()
    assert "best" in aliases["best.ckpt"] and "best" not in aliases["last.ckpt"]
