"""Graph-SENet's skeleton point network, and the default medial method."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skelight.batch import Batch, Prediction
from skelight.errors import SkelightError
from skelight.medial import losses
from skelight.medial.graph_steps import GraphSteps, Links
from skelight.medial.heads import Spheres
from skelight.medial.model import MedialModel
from skelight.medial.point_network import Head, PointNetwork
from skelight.medial.self_training import fitted_balls
from skelight.nets.blocks import full_precision
from skelight.skeleton import Skeleton
from skelight.weights import start_from

from . import optimisers
from .base import TrainableModule


class SkeletonPoint(TrainableModule):
    """Points to medial spheres.

    The `convex` head is the paper's, and learns from Eq. 12 with no labels. The `balls` head learns
    from true balls where the data has them, and else from its own skeletons after their fit.

    Args:
        encoder: a class path. `skelight.nets` states the contract.
        encoder_args: its keyword arguments, as plain values.
        head: how features become spheres.
        nodes: spheres per skeleton.
        weights: a checkpoint to start from, or `medial` for the shipped weights.
        links: how nodes are joined: by their patches of surface, by the paper's priors, or not.
        triangles: fill sheets with triangles.
        fit_steps: rounds of fitting each skeleton to its shape.
        point_to_sphere_weight: lambda 1 of Eq. 12.
        sampling_weight: lambda 2.
        radius_weight: lambda 3.
        uniformity_weight: lambda 4.
        crowding_threshold: a sphere with more centres than this inside it is redundant (Eq. 8).
        spreading_share: the first share of training, in which a Chamfer loss spreads the centres.
        optimiser: Muon learns faster in short runs; the paper uses Adam.
        learning_rate: its peak.
        schedule: of the learning rate.
    """

    model: MedialModel

    def __init__(
        self,
        encoder: str = "skelight.nets.MultiScaleEncoder",
        encoder_args: dict[str, Any] | None = None,
        head: Head = "balls",
        nodes: int = 100,
        weights: str | None = None,
        links: Links = "surface",
        triangles: bool = True,
        fit_steps: int = 12,
        point_to_sphere_weight: float = 0.3,
        sampling_weight: float = 0.4,
        radius_weight: float = 0.05,
        uniformity_weight: float = 0.2,
        crowding_threshold: int = 2,
        spreading_share: float = 0.25,
        optimiser: optimisers.Optimiser = "muon",
        learning_rate: float = 0.008,
        schedule: optimisers.Schedule = "cosine",
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        network = PointNetwork(encoder, encoder_args or {}, head, nodes)
        self.model = MedialModel(network, GraphSteps(links, False, triangles, fit_steps))
        self.is_trained = weights is not None
        if weights is not None:
            start_from(network, weights, encoder)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        spheres = self.model.points(batch.points)
        with full_precision(batch.points):
            if not self.model.points.gives_ball_per_point and self._is_spreading():
                return {"loss": losses.chamfer_loss(batch.points, spheres.centres)}
            # A generator, so that nothing is fitted unless the data has no truth.
            skeletons = (
                self.model.skeleton(cloud, spheres=spheres.of_cloud(index))
                for index, cloud in enumerate(batch.points)
            )
            return self.loss_terms(batch, spheres, skeletons)

    def answer(self, single: Batch, scored: bool) -> Prediction:
        spheres = self.model.points(single.points)
        skeleton = self.model.skeleton(single.points[0], spheres=spheres)
        scores = (
            {"loss": self.loss_terms(single, spheres, [skeleton])["loss"].item()} if scored else {}
        )
        return Prediction(single.shapes[0], skeleton, scores)

    def _is_spreading(self) -> bool:
        steps = self.trainer.estimated_stepping_batches
        if not np.isfinite(steps):
            raise SkelightError("spreading_share needs trainer.max_epochs or trainer.max_steps")
        return self.global_step < self.hparams["spreading_share"] * steps

    def loss_terms(
        self, batch: Batch, spheres: Spheres, skeletons: Iterable[Skeleton]
    ) -> dict[str, Tensor]:
        if self.model.points.gives_ball_per_point:
            balls, on_surface = batch.balls, batch.on_surface
            if balls is None:
                balls, on_surface = fitted_balls(batch.points, skeletons)
            if on_surface is None:
                on_surface = torch.ones_like(spheres.radii, dtype=torch.bool)
            terms = losses.ball_losses(spheres, balls, on_surface)
            return terms | {"loss": terms["ball"] + 0.3 * terms["draft"] + 0.2 * terms["trust"]}
        terms = {
            "point_to_sphere": losses.point_to_sphere_loss(batch.points, spheres),
            "sampling": losses.sampling_loss(batch.points, spheres),
            "radius": losses.radius_loss(spheres),
            "uniformity": losses.uniformity_loss(spheres, self.hparams["crowding_threshold"]),
        }
        weighted = [self.hparams[f"{name}_weight"] * term for name, term in terms.items()]
        return terms | {"loss": torch.stack(weighted).sum()}
