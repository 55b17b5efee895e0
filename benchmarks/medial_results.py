"""Train and score the rows of docs/results.md, and print its tables.

A run that has finished is not repeated, and a broken one resumes. Delete its folder to run it anew.
"""

import argparse
import csv
import subprocess
import sys
from pathlib import Path
from statistics import fmean, median

from timing import header, row

# The folder under --data, and the paper variant's two training budgets.
DATA_SETS = {
    "shapenet": (
        "shapenet",
        "--trainer.max_epochs=16 --trainer.max_time=00:01:15:00",
        "--trainer.max_epochs=8",
    ),
    "soybean_mvs": (
        "soybean_mvs_4096",
        "--trainer.max_epochs=300 --trainer.check_val_every_n_epoch=10",
        "--trainer.max_epochs=60 --trainer.check_val_every_n_epoch=5",
    ),
}
WITHOUT_TRAINING = {
    "farthest-point samples": "--config baselines/farthest",
    "k-means spheres": "--config baselines/kmeans",
    "k-means, priors and fit (no network)": "--config baselines/kmeans_fit",
    "default, without the fit": "--model.fit_steps=0",
    "default": "",
}


def run(command: str, name: str, arguments: list[str]) -> Path:
    folder = options.runs / name
    if not (folder / "finished").exists():
        if (last := folder / "checkpoints" / "last.ckpt").exists():
            arguments = ["--ckpt_path", str(last)]
        place = [f"--trainer.default_root_dir={options.runs}", f"--name={name}"]
        call = [sys.executable, "-m", "skelight", command, *arguments, *place]
        subprocess.run(call, check=True, stdout=sys.stderr)
        (folder / "finished").touch()
    return folder


def paper_rows(data: str, root: str, point_settings: str, link_settings: str) -> dict[str, Path]:
    rows, parent = {}, []
    stages = {
        "paper, points alone": ("skeleton_point", point_settings),
        "paper, with links": ("link_gae", link_settings),
    }
    for label, (method, settings) in stages.items():
        arguments = [f"--config=paper/{method}/{data}", root, *settings.split(), *parent]
        fit = run("fit", f"{data}-paper-{method}", arguments + options.training)
        best = str(fit / "checkpoints" / "best.ckpt")
        rows[label] = run("test", f"{fit.name}-test", ["--ckpt_path", best])
        parent = [f"--model.weights={best}"]
    return rows


def untrained_rows(data: str, *arguments: str) -> dict[str, Path]:
    return {
        label: run(
            "test", f"{data}-row{n}", [f"--config=skeleton_point/{data}", *arguments, *more.split()]
        )
        for n, (label, more) in enumerate(WITHOUT_TRAINING.items())
    }


def print_table(data: str, rows: dict[str, Path], metric: str, digits: int) -> None:
    """Means over shapes; but medians of `axis_offset`, which a leaf's tiny radius blows up."""
    average = median if metric == "axis_offset" else fmean
    for place, (label, folder) in enumerate(rows.items()):
        shapes = list(csv.DictReader((folder / "shapes.csv").read_text().splitlines()))
        groups = {"all": shapes}
        for shape in shapes:
            groups.setdefault(shape["category"], []).append(shape)
        if place == 0:
            header(f"{data}: {metric}", *groups)
        values = [average(float(shape[metric]) for shape in group) for group in groups.values()]
        row(label, *(f"{value:.{digits}f}" for value in values))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--only", nargs="+", default=[*DATA_SETS, "generated"], help="data sets")
    parser.add_argument("training", nargs="*", help="more arguments for each fit, after --")
    options = parser.parse_args()
    for data in options.only:
        if data == "generated":
            rows = untrained_rows(data, "--model.weights=medial")
            metrics = {"reconstruction": 4, "axis_offset": 2}
        else:
            folder, *settings = DATA_SETS[data]
            root = f"--data.root={options.data / folder}"
            rows = paper_rows(data, root, *settings) | untrained_rows(data, root)
            metrics = {"reconstruction": 4, "chamfer": 3, "f1": 2}
        for metric, digits in metrics.items():
            print_table(data, rows, metric, digits)
