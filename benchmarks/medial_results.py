"""Score the default and its baselines, and print the tables of docs/results/medial.md."""

import argparse
import csv
import sys
from contextlib import redirect_stdout
from pathlib import Path
from statistics import fmean, median

from timing import header, row

from skelight.reproduction.graph_senet import DATA_SETS
from skelight.reproduction.plan import Run
from skelight.reproduction.runner import Runner

WITHOUT_TRAINING = {
    "farthest-point samples": "--config baselines/farthest",
    "k-means spheres": "--config baselines/kmeans",
    "k-means, priors and fit (no network)": "--config baselines/kmeans_fit",
    "default, without the fit": "--model.weights=medial --model.fit_steps=0",
    "default": "--model.weights=medial",
}


def runs_on(data: str) -> dict[str, Run]:
    return {
        label: Run(f"{data}-row{n}", f"skeleton_point/{data}", DATA_SETS.get(data), words, False)
        for n, (label, words) in enumerate(WITHOUT_TRAINING.items())
    }


def print_table(data: str, rows: dict[str, Path], metric: str, digits: int) -> None:
    """Means over shapes; but medians of `axis_offset`, which a leaf's tiny radius blows up."""
    average = median if metric == "axis_offset" else fmean
    for index, (label, folder) in enumerate(rows.items()):
        shapes = list(csv.DictReader((folder / "shapes.csv").read_text().splitlines()))
        groups = {"all": shapes}
        for shape in shapes:
            groups.setdefault(shape["category"], []).append(shape)
        if index == 0:
            header(f"{data}: {metric}", *groups)
        values = [average(float(shape[metric]) for shape in group) for group in groups.values()]
        row(label, *(f"{value:.{digits}f}" for value in values))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    options = parser.parse_args()
    runner = Runner("cpu", options.data, options.runs)
    for data in ("shapenet", "soybean_mvs", "generated"):
        folders = {}
        for label, run in runs_on(data).items():
            with redirect_stdout(sys.stderr):
                runner.record(run, seed=0)
            folders[label] = runner.folder(run, seed=0) / "test"
        print_table(data, folders, "reconstruction", 4)
        if data == "generated":
            print_table(data, folders, "axis_offset", 2)
