"""Graph-SENet's link prediction."""

import hashlib
from typing import Self

import numpy as np
import torch
from torch import Tensor

from skelight.batch import Batch, BatchPreparer, Prediction
from skelight.errors import SkelightError
from skelight.medial import links
from skelight.medial.graph_steps import GraphSteps
from skelight.medial.heads import Spheres
from skelight.medial.link_network import WIDTHS, LinkNetwork
from skelight.medial.model import MedialModel
from skelight.nets.blocks import full_precision
from skelight.weights import load_weights

from .base import TrainableModule

_CACHE_BYTES = 1 << 30


@torch.no_grad()
def initial_graphs(
    model: MedialModel, points: Tensor, spheres: Spheres | None = None
) -> list[Tensor]:
    """The link network's input: nodes' balls (B, M, 4), features (B, M, C) and links (B, M, M)."""
    if model.points.gives_ball_per_point and len(points) > 1:
        graphs = [initial_graphs(model, cloud[None]) for cloud in points]
        return [torch.cat(part) for part in zip(*graphs, strict=True)]
    with full_precision(points):
        nodes = model.nodes(points, spheres or model.points(points, with_features=True))
        assert nodes.features is not None
        return [nodes.balls, nodes.features, links.prior_links(points, nodes.centres)]


class _CachedGraphs:
    """`initial_graphs` on the CPU, where they are most of a step's work, kept for later epochs."""

    def __init__(self, model: MedialModel) -> None:
        self.model = model
        self.cache: dict[bytes, list[Tensor]] = {}

    def __call__(self, batch: Batch, rng: np.random.Generator) -> list[Tensor]:
        graphs = [self._graph(shape.points) for shape in batch.shapes]
        return [torch.cat(part) for part in zip(*graphs, strict=True)]

    def _graph(self, cloud: np.ndarray) -> list[Tensor]:
        key = hashlib.sha1(cloud.tobytes()).digest()
        graph = self.cache.get(key) or initial_graphs(self.model, torch.from_numpy(cloud)[None])
        if len(self.cache) * sum(part.nbytes for part in graph) < _CACHE_BYTES:
            self.cache[key] = graph
        return graph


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

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.model.points.eval()  # frozen includes its batch statistics
        return self

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        return self._loss_terms(*(batch.prepared or initial_graphs(self.model, batch.points)))

    def batch_preparer(self) -> BatchPreparer | None:
        """The frozen network runs in the loader, unless a GPU can take it without meshing."""
        if self.device.type != "cpu" and not self.model.points.gives_ball_per_point:
            return None
        parent = load_weights(self.hparams["weights"], self.hparams["encoder"]).model
        assert isinstance(parent, MedialModel)
        return _CachedGraphs(MedialModel(parent.points, self.model.steps))

    def answer(self, single: Batch, scored: bool) -> Prediction:
        spheres = self.model.points(single.points, with_features=True)
        skeleton = self.model.skeleton(single.points[0], spheres=spheres)
        terms = (
            self._loss_terms(*initial_graphs(self.model, single.points, spheres)) if scored else {}
        )
        return Prediction(single.shapes[0], skeleton, {k: v.item() for k, v in terms.items()})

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
