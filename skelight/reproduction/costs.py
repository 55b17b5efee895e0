"""Parameters, FLOPs and time of the medial methods."""

from pathlib import Path
from statistics import median
from timeit import repeat

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from skelight.core.cloud import Cloud
from skelight.geometry.preparation import Preprocessing, prepare
from skelight.medial.graph_steps import GraphSteps
from skelight.medial.link_network import WIDTHS, LinkNetwork
from skelight.medial.model import MedialModel
from skelight.medial.point_network import PointNetwork
from skelight.reproduction.plan import Scale
from skelight.synthetic.families import FAMILIES
from skelight.weights import load_weights


def medial_costs(variant: str, data: Path | None, out: Path, scale: Scale) -> dict[str, float]:
    """Of `points`, `links` or `default`. None depends on training, so the first two have none."""
    model = _model(variant).eval()
    rng = np.random.default_rng(0)
    cloud = Cloud(FAMILIES["assembly"](rng).surface(rng, 8000).points)
    points = torch.from_numpy(prepare(cloud, Preprocessing(2000)).points)
    with torch.no_grad():
        with FlopCounterMode(display=False) as counter:
            model.skeleton(points)
        repeats = 1 if scale == "smoke" else 15
        times = repeat(lambda: model.skeleton(points), number=1, repeat=repeats)
    return {
        "megabytes": sum(parameter.nbytes for parameter in model.parameters()) / 2**20,
        "gigaflops": counter.get_total_flops() / 1e9,
        "seconds": median(times),
    }


def _model(variant: str) -> MedialModel:
    if variant == "default":
        shipped = load_weights("medial").model
        assert isinstance(shipped, MedialModel)
        return shipped
    network = PointNetwork("skelight.nets.DynamicGraphEncoder", {}, "convex", 100)
    if variant == "points":
        return MedialModel(network, GraphSteps("none", False, False, 0))
    links = LinkNetwork(network.sphere_channels, WIDTHS)
    return MedialModel(network, GraphSteps("priors", True, False, 0), links)
