"""What each setting of the curve method is worth, on the validation halves of the data.

It changes one setting at a time, and without any given it halves and doubles each. The network's
votes are kept on disk, so that only the first run with new weights pays for them.
"""

import argparse
import pickle
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from unittest.mock import patch

import numpy as np
from skelight.callbacks import ForkScore, LeafLabels, PlantScores, Topology
from skelight.datamodules import Crops, GeneratedCurves, Soybean3D, SoybeanMVS
from timing import header, row

from skelight.batch import Prediction
from skelight.curve.votes import collect_votes
from skelight.weights import load_weights

CROP_SCORES = ["whole_plant", "stem_iou", "leaf_count_exact", "leaf_mcov", "leaf_area_error"]


def data_sets(data):
    """By name: the DataModule, its up axis, the metric and the figures to show."""
    mvs = SoybeanMVS(data / "soybean_mvs_4096", leaves=True, points=None)
    return {
        "generated": (GeneratedCurves(), "z", Topology(), ["topology"]),
        "soybean3d": (Soybean3D(data / "soybean3d"), "z", ForkScore(0.01), ["fork_f"]),
        "soybean_mvs": (mvs, "y", LeafLabels(), ["wood_iou"]),
        "crops": (Crops(data / "crops"), "z", PlantScores(), CROP_SCORES),
    }


def cached_votes(folder):
    def votes(network, octree):
        weights = np.concatenate([own.detach().ravel() for own in network.parameters()])
        file = folder / sha256(weights.tobytes() + octree.codes.tobytes()).hexdigest()
        if not file.exists():
            file.write_bytes(pickle.dumps(collect_votes(network, octree)))
        return pickle.loads(file.read_bytes())

    folder.mkdir(parents=True, exist_ok=True)
    return patch("skelight.curve.model.collect_votes", votes)


def scores(model, module, up, metric, names):
    solved = ((s, model.skeleton(s.points.astype(float), up=up)) for s in module.shapes("val"))
    pooled = metric.pooled([metric.row(Prediction(*pair)) for pair in solved])
    return [f"{pooled[name]:.3f}" for name in names]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("changes", nargs="*", metavar="NAME=VALUE")
    parser.add_argument("--sets", nargs="+", help="by default all")
    parser.add_argument("--weights", default="curve")
    parser.add_argument("--cache", type=Path, default=Path("runs/curve-votes"))
    args = parser.parse_args()
    model, sets = load_weights(args.weights).model, data_sets(args.data)
    chosen, usual = [sets[name] for name in args.sets or sets], model.settings
    changes = [{name: float(value)} for name, value in (w.split("=") for w in args.changes)]
    changes = changes or [{k: v * factor} for k, v in asdict(usual).items() for factor in (0.5, 2)]
    header("setting", *(name for own in chosen for name in own[-1]))
    with cached_votes(args.cache):
        for change in [{}, *changes]:
            model.settings = replace(usual, **change)
            row(change or "as stored", *(cell for own in chosen for cell in scores(model, *own)))
