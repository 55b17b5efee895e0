"""Draws the forester's tutorial's pictures: `python benchmarks/forest_picture.py docs/images`."""

import sys
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from skelight.core.cloud import Cloud
from skelight.core.options import ExtractOptions
from skelight.forest.method import extract_trees
from skelight.synthetic.forest import generate_stand

folder, points = Path(sys.argv[1]), generate_stand(4, count=5, degrees=0.25).points
skeleton = extract_trees(Cloud(points, unit="m"), ExtractOptions())
assert skeleton and skeleton.survey and skeleton.stand
skeleton.unit = "m"
skeleton.save(folder / "forest-map.png", suffix=".map.png")

figure = Figure(figsize=(9, 5.6), layout="constrained")
scan, model = figure.subplots(1, 2, sharex=True, sharey=True, subplot_kw={"aspect": "equal"})
shown = np.argsort(-points[:, 1])[::4]
trees = skeleton.survey.point_objects[shown]
colours = np.where(trees[:, None] < 0, [0.7, 0.65, 0.55, 1], colormaps["tab10"](trees))
scan.scatter(*points[shown, ::2].T, s=0.5, c=colours, lw=0)
scan.set(title="points, by tree", ylabel="m")
model.set_title("fitted (brown) and inferred (blue) wood")
figure.draw_without_rendering()
per_metre = np.ptp(model.transData.transform([(0, 0), (1, 0)])[:, 0]) * 72 / figure.dpi
ends = skeleton.edges[:, 1]
widths, is_inferred = (
    (2 * per_metre * skeleton.radii[ends]).clip(0.3),
    skeleton.stand.inferred[ends],
)
tints = np.where(is_inferred, "#3274bd", "#6b3d0a").tolist()
model.add_collection(LineCollection(skeleton.nodes[skeleton.edges, ::2], lw=widths, colors=tints))
figure.savefig(folder / "forest-plot.png", dpi=100)
for name in ("forest-map.png", "forest-plot.png"):
    Image.open(folder / name).convert("RGB").quantize(128).save(folder / name, optimize=True)
