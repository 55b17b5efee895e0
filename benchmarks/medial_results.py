"""Train and score the medial rows of docs/results.md, and print its tables."""

import argparse
import csv
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from statistics import fmean, median

from timing import header, row

from skelight.reproduction.graph_senet import DATA_SETS
from skelight.reproduction.plan import Run
from skelight.reproduction.runner import Runner

# The paper variant's two training budgets.
BUDGETS = {
    "shapenet": (
        "--trainer.max_epochs=16 --trainer.max_time=00:01:15:00",
        "--trainer.max_epochs=8",
    ),
    "soybean_mvs": (
        "--trainer.max_epochs=300 --trainer.check_val_every_n_epoch=10",
        "--trainer.max_epochs=60 --trainer.check_val_every_n_epoch=5",
    ),
}
WITHOUT_TRAINING = {
    "farthest-point samples": "--config baselines/farthest",
    "k-means spheres": "--config baselines/kmeans",
    "k-means, priors and fit (no network)": "--config baselines/kmeans_fit",
    "default, without the fit": "--model.weights=medial --model.fit_steps=0",
    "default": "--model.weights=medial",
}


def runs_on(data: str) -> dict[str, Run]:
    shapes, runs = DATA_SETS.get(data), {}
    if budgets := BUDGETS.get(data):
        points = Run(f"{data}-long", f"paper/skeleton_point/{data}", shapes, budgets[0])
        links = Run(
            f"{data}-long-links", f"paper/link_gae/{data}", shapes, budgets[1], parent=points
        )
        runs = {"paper, points alone": points, "paper, with links": links}
    for number, (label, options) in enumerate(WITHOUT_TRAINING.items()):
        runs[label] = Run(f"{data}-row{number}", f"skeleton_point/{data}", shapes, options, False)
    return runs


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
    parser.add_argument("--args", default="", help="more arguments for every fit")
    options = parser.parse_args()
    runner = Runner("cpu", options.data, options.runs, extra=tuple(shlex.split(options.args)))
    for data in (*BUDGETS, "generated"):
        folders = {}
        for label, run in runs_on(data).items():
            with redirect_stdout(sys.stderr):
                runner.record(run, seed=0)
            folders[label] = runner.folder(run, seed=0) / "test"
        print_table(data, folders, "reconstruction", 4)
        if data == "generated":
            print_table(data, folders, "axis_offset", 2)
