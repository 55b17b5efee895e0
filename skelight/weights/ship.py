"""Turn a checkpoint into shipped weights and their record: `python -m skelight.weights.ship -h`."""

import argparse
import csv
import hashlib
import json
from pathlib import Path

import yaml
from safetensors.torch import save_file

from skelight.cli.run_folder import CONFIG_KEY
from skelight.weights import RECORD_KEY, locate, read_checkpoint


def ship(checkpoint: Path, scored_runs: list[Path], target: Path | None) -> None:
    contents = read_checkpoint(checkpoint)
    record = contents[RECORD_KEY]
    target = target or locate(record["kind"])
    save_file(contents["state_dict"], target, {RECORD_KEY: json.dumps(record)})
    config = yaml.safe_load(contents[CONFIG_KEY])
    trainer = {
        key: config["trainer"][key] for key in ("max_epochs", "precision", "gradient_clip_val")
    }
    description = {
        "sha256": hashlib.sha256(target.read_bytes()).hexdigest(),
        "terms": "MIT. Trained on generated shapes alone.",
        "training_minutes": round(contents["callbacks"]["Timer"]["time_elapsed"]["train"] / 60),
        "steps": contents["global_step"],
        "config": {key: config[key] for key in ("seed_everything", "model", "data")}
        | {"trainer": trainer},
        "scores": {run.name: _scores(run) for run in scored_runs},
        "record": record,
    }
    target.with_suffix(".json").write_text(json.dumps(description, indent=1) + "\n")


def _scores(run: Path) -> dict[str, float]:
    *_, last = csv.DictReader((run / "metrics.csv").read_text().splitlines())
    return {key: round(float(value), 5) for key, value in last.items() if key.count("/") == 1}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--scores", type=Path, nargs="*", default=[], help="folders of test runs")
    parser.add_argument("--out", type=Path, help="by default, the package's own file")
    options = parser.parse_args()
    ship(options.checkpoint, options.scores, options.out)
