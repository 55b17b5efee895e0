"""Turn a checkpoint into shipped weights and their record: `python -m skelight.tools.ship -h`."""

import argparse
import hashlib
import json
from pathlib import Path
from typing import Any

import yaml
from safetensors.torch import save_file

from skelight.kinds import locate
from skelight.training.run_folder import CONFIG_KEY, training_minutes
from skelight.training.scores import last_scores
from skelight.weights import RECORD_KEY, read_checkpoint

_TERMS = {
    "human": "MIT. Trained on generated shapes, on bodies of Anny (NAVER, Apache-2.0; its mesh and "
    "rig are MakeHuman's, CC0), and on motion from mocap.cs.cmu.edu, a database created with "
    "funding from NSF EIA-0196217.",
    "classifier": "For academic research only. Trained on Princeton ModelNet40 (Wu et al. 2015), "
    "whose models are offered on those terms and stay their authors' own.",
}


def ship(
    stages: list[Path], scored_runs: list[Path], target: Path | None, half: bool = False
) -> None:
    """Write the last of the checkpoints `stages` as safetensors, and its record as JSON.

    The record describes each stage's training, and holds the scores of the `scored_runs`.
    """
    checkpoints = [read_checkpoint(stage) for stage in stages]
    record = checkpoints[-1][RECORD_KEY]
    target = target or locate(record["kind"])
    state = checkpoints[-1]["state_dict"]
    state = {key: t.half() if half and t.is_floating_point() else t for key, t in state.items()}
    save_file(state, target, {RECORD_KEY: json.dumps(record)})
    description = {
        "sha256": hashlib.sha256(target.read_bytes()).hexdigest(),
        "terms": _TERMS.get(record["kind"], "MIT. Trained on generated shapes alone."),
        "scores": {run.name: _scores(run) for run in scored_runs},
        "record": record,
        "training": [_training(checkpoint) for checkpoint in checkpoints],
    }
    target.with_suffix(".json").write_text(json.dumps(description, indent=1) + "\n")


def _training(checkpoint: dict[str, Any]) -> dict[str, Any]:
    config = yaml.safe_load(checkpoint[CONFIG_KEY])
    return {
        "minutes": training_minutes(checkpoint),
        "steps": checkpoint["global_step"],
        **{key: config[key] for key in ("seed_everything", "model", "data")},
        "trainer": {
            k: config["trainer"][k] for k in ("max_epochs", "precision", "gradient_clip_val")
        },
    }


def _scores(run: Path) -> dict[str, float]:
    return {f"test/{key}": value for key, value in last_scores(run).items() if "/" not in key}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", type=Path, nargs="+", help="checkpoints; the last is shipped")
    parser.add_argument("--scores", type=Path, nargs="*", default=[], help="folders of test runs")
    parser.add_argument("--out", type=Path, help="by default, the package's own file")
    parser.add_argument("--half", action="store_true", help="store 16-bit floats")
    options = parser.parse_args()
    ship(options.stages, options.scores, options.out, options.half)
