"""How long `skelight view` works on a plot of 100 trees: `python benchmarks/review.py DIR`.

The plot is a generated stand of five trees with its extracted skeleton, repeated twenty times. It
is left in DIR/out to be looked at. The times are the server's CPU time, without the browser's.
"""

import sys
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np

import skelight
from skelight.core.stand import PER_NODE, PER_TREE
from skelight.results.entries import Entry
from skelight.results.folder import OutputFolder, sha256_of_input
from skelight.review.session import Session
from skelight.synthetic.forest import generate_stand

POINTS, COLUMNS, ROWS = 10_000_000, 5, 4


def repeated(stand, points):
    """The skeleton and the points of a grid of copies, each with its points resampled."""
    rng, survey, copies = np.random.default_rng(0), stand.survey, COLUMNS * ROWS
    shifts = np.array(list(np.ndindex(COLUMNS, ROWS, 1))) * np.ptp(points, axis=0)
    rows = rng.integers(len(points), size=POINTS // copies)

    def moved(positions):
        return (positions + shifts[:, None]).reshape(-1, 3)

    def tiled(values):
        return np.concatenate([values] * copies)

    def renumbered(numbers, count):
        return np.concatenate([numbers + (numbers >= 0) * n * count for n in range(copies)])

    nodes, branches, trees = len(stand.nodes), survey.branches.max() + 1, len(survey.roots)
    survey = replace(
        survey,
        roots=renumbered(survey.roots, nodes),
        branches=renumbered(survey.branches, branches),
        bridged=tiled(survey.bridged),
        tops=moved(survey.tops),
        tallies=tiled(survey.tallies),
        labels=tiled(survey.labels[rows]),
        point_branches=renumbered(survey.point_branches[rows], branches).astype(np.int32),
        point_objects=renumbered(survey.point_objects[rows], trees).astype(np.int32),
        point_leaves=None,
        canopies={name: tiled(values) for name, values in vars(survey.canopies).items()},
    )
    evidence = {name: tiled(getattr(stand.stand, name)) for name in (*PER_NODE, *PER_TREE)}
    graph = {"nodes": moved(stand.nodes), "edges": renumbered(stand.edges, nodes)}
    forest = replace(stand.stand, **evidence, area=copies * stand.stand.area)
    plot = replace(stand, **graph, radii=tiled(stand.radii), survey=survey, stand=forest, unit="m")
    return plot, moved(points[rows] + rng.normal(0, 0.002, (len(rows), 3)))


def write_plot(root):
    points = generate_stand(4, count=5, degrees=0.25).points
    plot, points = repeated(skelight.extract(points), points)
    (root / "out").mkdir(parents=True)
    np.save(scan := root / "plot.npy", points)
    source = {"name": scan.name, "sha256": sha256_of_input(scan), "options": {}, "up": "z"}
    plot.provenance["source"] = source
    (folder := OutputFolder(root / "out")).adopt()
    tables = [".summary.csv", ".branches.csv"]
    folder.save(Entry("plot", scan.name, "../plot.npy", suffixes=tables), plot, None)
    print(f"{len(plot.survey.roots)} trees, {len(plot.edges):,} tubes, {len(points):,} points")


def main(root):
    if not (root / "out").exists():
        write_plot(root)
    session = Session(root / "out")
    (key,) = session.order()

    def edit(wanted):
        session.correct(key, {"edit": wanted, "revision": session.opened(key).revision})

    steps = {
        "open": lambda: session.opened(key).packed_scene(),
        "remove a branch": lambda: edit({"edit": "remove_branch", "branch": 3}),
        "undo": lambda: edit("undo"),
    }
    for name, step in steps.items():
        start = process_time()
        step()
        print(f"{name}: {process_time() - start:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
