"""What each plant setting is worth: `crop_settings.py DATA/crops [name=value ...]`.

It scores the validation half of the crops with one setting changed at a time. Without any
given, each is halved and doubled. The network runs once per scan.
"""

import sys
from dataclasses import asdict, replace
from unittest.mock import patch

from skelight.callbacks import PlantScores
from skelight.datamodules import Crops
from timing import header, row

from skelight.batch import Prediction
from skelight.curve.orientation import upright_axes
from skelight.curve.votes import collect_votes
from skelight.geometry.octree import Octree
from skelight.weights import load_weights

NAMES = ("whole_plant", "stem_iou", "leaf_count_exact", "leaf_mcov")


def scores(model, shapes, votes):
    metric, rows = PlantScores(), []
    for shape, own in zip(shapes, votes, strict=True):
        with patch("skelight.curve.model.collect_votes", return_value=own):
            rows.append(metric.row(Prediction(shape, model.skeleton(shape.points.astype(float)))))
    return [f"{metric.pooled(rows)[name]:.3f}" for name in NAMES]


if __name__ == "__main__":
    model, shapes = load_weights("curve").model, Crops(sys.argv[1]).shapes("val")
    clouds = (shape.points.astype(float) for shape in shapes)
    votes = [collect_votes(model.points, Octree(p @ upright_axes(p, "z"))) for p in clouds]
    usual = model.settings
    given = [(name, float(value)) for name, value in (w.split("=") for w in sys.argv[2:])]
    changes = given or [(k, v * factor) for k, v in asdict(usual).items() for factor in (0.5, 2)]
    header("setting", *NAMES)
    row("as shipped", *scores(model, shapes, votes))
    for name, value in changes:
        model.settings = replace(usual, **{name: type(getattr(usual, name))(value)})
        row(f"{name} = {value:g}", *scores(model, shapes, votes))
