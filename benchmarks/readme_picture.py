"""The README's picture, from generated scans and the shipped weights: `SCRIPT FILE.png`."""

import sys

import numpy as np
from matplotlib.figure import Figure

import skelight
from skelight.synthetic.example import potted_plant, stool
from skelight.synthetic.people.body_bank import make_body_bank
from skelight.synthetic.people.body_scans import scoring_scan
from skelight.viz.colours import body_colours, label_colours
from skelight.viz.picture import draw

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    clouds = {
        "curve": potted_plant(rng, 30_000),
        "medial": stool().surface(rng, 12_000).points,
        "human": scoring_scan(rng, make_body_bank(rng, 1), 0, None, "dressed", 12_000).points,
    }
    figure = Figure(figsize=(13, 5), layout="constrained")
    for axes, (kind, points) in zip(figure.subplots(1, 3), clouds.items(), strict=True):
        found = skelight.extract(points, kind)
        labels = found.survey.labels if found.survey else np.zeros(len(points), int)
        colours = body_colours(found.body.labels) if found.body else label_colours(labels)
        draw(axes, found, (points, colours), found.up or "z", (20, 15))
        axes.set_title(f"--kind {kind}", family="monospace")
    figure.savefig(sys.argv[1], dpi=100)
