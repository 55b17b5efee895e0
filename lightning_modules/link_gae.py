"""Graph-SENet's link prediction."""

import hashlib
from typing import Self

import numpy as np
import torch
from torch import Tensor

from skelight.batch import Batch, Prediction
from skelight.errors import SkelightError
from skelight.medial import links
from skelight.medial.graph_steps import GraphSteps
from skelight.medial.heads import Spheres
from skelight.medial.link_network import WIDTHS, LinkNetwork
from skelight.medial.model import MedialModel
from skelight.nets.blocks import full_precision
from skelight.weights import load_weights

from .base import TrainableModule

_REMEMBERED_BYTES = 1 << 30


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
    model: MedialModel

    def __init__(
        self,
        weights: str = "medial",
        encoder: str | None = None,
        widths: tuple[int, ...] = WIDTHS,
        prune: bool = False,
        triangles: bool = True,
        fit_steps: int = 12,
        learning_rate: float = 0.0005,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        parent = load_weights(weights, encoder).model
        if not isinstance(parent, MedialModel):
            raise SkelightError(f"{weights}: these are {parent.kind} weights, not medial ones")
        frozen = parent.points.requires_grad_(False)
        steps = GraphSteps("priors", prune, triangles, fit_steps)
        self.model = MedialModel(frozen, steps, LinkNetwork(frozen.sphere_channels, widths))
        self._remembered: dict[bytes, list[Tensor]] = {}

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.model.points.eval()  # frozen includes its batch statistics
        return self

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        graphs = [self._remembered_graph(shape.points) for shape in batch.shapes]
        return self._loss_terms(
            *(torch.cat(part).to(self.device) for part in zip(*graphs, strict=True))
        )

    def answer(self, single: Batch, scored: bool) -> Prediction:
        spheres = self.model.points(single.points, with_features=True)
        skeleton = self.model.skeleton(single.points[0], spheres=spheres)
        terms = self._loss_terms(*self._graph(single.points, spheres)) if scored else {}
        return Prediction(single.shapes[0], skeleton, {k: v.item() for k, v in terms.items()})

    @torch.no_grad()
    def _remembered_graph(self, cloud: np.ndarray) -> list[Tensor]:
        """The frozen network is most of a step's work, so its answers are kept for later epochs."""
        key = hashlib.sha1(cloud.tobytes()).digest()
        if key in self._remembered:
            return self._remembered[key]
        points = torch.from_numpy(cloud)[None].to(self.device)
        with full_precision(points):
            spheres = self.model.points(points, with_features=True)
            graph = [part.cpu() for part in self._graph(points, spheres)]
        if len(self._remembered) * sum(part.nbytes for part in graph) < _REMEMBERED_BYTES:
            self._remembered[key] = graph
        return graph

    def _graph(self, points: Tensor, spheres: Spheres) -> tuple[Tensor, Tensor, Tensor]:
        """For a batch of one: the nodes' balls, their features, and the prior links."""
        nodes = self.model.nodes(points, spheres)
        assert nodes.features is not None
        return nodes.balls, nodes.features, links.prior_links(points, nodes.centres)

    def _loss_terms(self, balls: Tensor, features: Tensor, priors: Tensor) -> dict[str, Tensor]:
        assert self.model.links is not None
        nodes = Spheres(balls[..., :3], balls[..., 3], features)
        with full_precision(balls):
            known = links.known_pairs(priors, links.near_pairs(nodes.centres))
            logits = self.model.links(nodes, priors)
            return {
                "loss": links.link_loss(logits, priors, known),
                "link_f1": links.link_f1(logits, priors, known),
            }
