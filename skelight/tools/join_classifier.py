"""Give a classifier the graph branch of another, and calibrate the two on ModelNet40.

Branches learn apart, so a graph branch need not be trained again when the point branch is.
"""

import argparse
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
import yaml

from skelight.classifier.model import ClassifierModel
from skelight.training.run_folder import CONFIG_KEY
from skelight.weights import RECORD_KEY, make_record, read_checkpoint


def join(points_file: Path, graph_file: Path, out: Path) -> None:
    """Write the checkpoint `points_file` to `out`, with both branches and without its optimiser."""
    checkpoint, other = read_checkpoint(points_file), read_checkpoint(graph_file)
    own, graph = checkpoint[RECORD_KEY]["model"], other[RECORD_KEY]["model"]["graph"]
    model = ClassifierModel(own["points"], graph, own["classes"]).eval()
    state = checkpoint["state_dict"] | {"model.trust": torch.ones(2)}
    state |= {key: value for key, value in other["state_dict"].items() if ".graph." in key}
    model.load_state_dict({key.removeprefix("model."): value for key, value in state.items()})

    config = yaml.safe_load(checkpoint[CONFIG_KEY])
    for part in ("model", "data"):
        config[part]["init_args"]["graph"] = graph
    data = import_module("skelight.datamodules").ModelNet40(**config["data"]["init_args"])
    shapes = data.shapes("val")
    model.calibrate(
        [model.evidence(shape, "y", data.preprocessing.points) for shape in shapes],
        np.array([model.classes.index(shape.category) for shape in shapes]),
    )
    joined = {
        "state_dict": model.state_dict(prefix="model."),
        "optimizer_states": [],
        RECORD_KEY: make_record(model, data.preprocessing),
        CONFIG_KEY: yaml.safe_dump(config),
    }
    torch.save(checkpoint | joined, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", type=Path, help="a checkpoint with a point branch")
    parser.add_argument("graph", type=Path, help="weights with a graph branch, of the same classes")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    join(options.points, options.graph, options.out)
