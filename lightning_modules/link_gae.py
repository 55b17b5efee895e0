"""Graph-SENet's link prediction."""

from typing import Self

import torch
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from torch import Tensor

from skelight.batch import Batch, Prediction
from skelight.medial import links
from skelight.medial.graph_steps import GraphSteps
from skelight.medial.heads import Spheres
from skelight.medial.link_network import WIDTHS, LinkNetwork
from skelight.medial.model import MedialModel
from skelight.nets.blocks import full_precision
from skelight.weights import load_weights

from . import optimisers
from .base import TrainableModule


class LinkGAE(TrainableModule):
    """A graph autoencoder that links the nodes of a frozen point network.

    Its checkpoints hold that network too.

    Args:
        weights: the `SkeletonPoint` checkpoint, or `medial` for the shipped weights.
        encoder: the class path of that checkpoint's encoder, if it is your own.
        widths: of the residual GCN layers.
        prune: run Algorithm 1.
        triangles: fill triangles of links.
        fit_steps: rounds of fitting each skeleton to its shape.
        learning_rate: of Adam.
    """

    is_trained = False

    def __init__(
        self,
        weights: str = "medial",
        encoder: str | None = None,
        widths: tuple[int, ...] = WIDTHS,
        prune: bool = False,
        triangles: bool = True,
        fit_steps: int = 8,
        learning_rate: float = 0.0005,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        frozen = load_weights(weights, encoder).model.points.requires_grad_(False)
        steps = GraphSteps("priors", prune, triangles, fit_steps)
        self.model = MedialModel(frozen, steps, LinkNetwork(frozen.sphere_channels, widths))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.model.points.eval()  # frozen includes its batch statistics
        return self

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        return optimisers.configure(self, "adam", self.hparams["learning_rate"], "constant", 0)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            spheres = self.model.points(batch.points, with_features=True)
        return self._terms(batch.points, spheres)

    def answer(self, single: Batch, scored: bool) -> Prediction:
        spheres = self.model.points(single.points, with_features=True)
        skeleton = self.model.skeleton(single.points[0], spheres=spheres)
        terms = self._terms(single.points, spheres) if scored else {}
        return Prediction(single.shapes[0], skeleton, {k: v.item() for k, v in terms.items()})

    def _terms(self, points: Tensor, spheres: Spheres) -> dict[str, Tensor]:
        assert self.model.links is not None
        with full_precision(points):
            nodes = self.model.nodes(points, spheres)
            priors = links.prior_links(points, nodes.centres)
            known = links.known_pairs(priors, links.near_pairs(nodes.centres))
            logits = self.model.links(nodes, priors)
            return {
                "loss": links.link_loss(logits, priors, known),
                "link_f1": links.link_f1(logits, priors, known),
            }
