"""Medial skeletons with no network, scored by the same callbacks."""

from typing import Literal

from skelight.batch import Batch, Prediction
from skelight.medial.baselines import Baseline, baseline_nodes
from skelight.medial.graph_steps import GraphSteps, connect_and_fit

from .base import ShapeModule


class MedialBaseline(ShapeModule):
    """Nothing to train: run `test`, `validate` or `predict`.

    Args:
        method: farthest-point samples, or k-means spheres.
        nodes: how many.
        links: `priors` joins them by the paper's initial graph, with triangles.
        fit_steps: rounds of the default method's fit, with no network to guide it.
    """

    def __init__(
        self,
        method: Baseline = "kmeans",
        nodes: int = 100,
        links: Literal["priors", "none"] = "none",
        fit_steps: int = 0,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.steps = GraphSteps(links, False, True, fit_steps)

    def answer(self, single: Batch, scored: bool) -> Prediction:
        shape = single.shapes[0]
        coarse = baseline_nodes(single.points[0], self.hparams["method"], self.hparams["nodes"])
        return Prediction(shape, connect_and_fit(shape.points.astype(float), coarse, self.steps))
