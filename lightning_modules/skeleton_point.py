"""Graph-SENet's skeleton point network, and the default medial method."""

from typing import Any

import torch
from torch import Tensor

from skelight.batch import Batch, BatchPreparer, Prediction
from skelight.errors import SkelightError
from skelight.geometry.candidates import MIN_POINTS
from skelight.medial import losses
from skelight.medial.graph_steps import GraphSteps, Links
from skelight.medial.heads import Spheres
from skelight.medial.model import MedialModel
from skelight.medial.point_network import HeadName, PointNetwork
from skelight.medial.self_training import BallBatchPreparer, pseudo_labels
from skelight.nets.blocks import full_precision
from skelight.weights.starting import start_from

from . import optimisers
from .base import TrainableModule

_BALL_LOSS_WEIGHTS = {"ball": 1.0, "stages": 0.3, "confidence": 0.2}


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
        fit_steps: Gauss-Newton steps that fit each skeleton to its shape. 0 also skips remeshing.
        point_to_sphere_weight: lambda 1 of Eq. 12.
        sampling_weight: lambda 2.
        radius_weight: lambda 3.
        uniformity_weight: lambda 4.
        crowding_threshold: a sphere with more centres than this inside it is redundant (Eq. 8).
        spreading_share: the first share of training, in which a Chamfer loss spreads the centres.
        optimiser: Muon learns faster in short runs; the paper uses Adam.
        learning_rate: its peak.
        schedule: of the learning rate.
        head_args: the head's keyword arguments; see `skelight.medial.heads`.
        training_points: to save time, the convex head's network sees only this many points of
            each training shape. The losses, validation and testing still use all of them.
    """

    model: MedialModel

    def __init__(
        self,
        encoder: str = "skelight.nets.MultiScaleEncoder",
        encoder_args: dict[str, Any] | None = None,
        head: HeadName = "balls",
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
        head_args: dict[str, Any] | None = None,
        training_points: int | None = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        if training_points is not None and (head != "convex" or training_points < MIN_POINTS):
            raise SkelightError(f"training_points needs head: convex, and at least {MIN_POINTS}")
        network = PointNetwork(encoder, encoder_args or {}, head, nodes, head_args)
        self.model = MedialModel(network, GraphSteps(links, False, triangles, fit_steps))
        self.is_trained = weights is not None
        if weights is not None:
            start_from(network, weights, encoder)
        self._preparer: BallBatchPreparer | None = None
        self._progress: optimisers._Progress | None = None

    def batch_preparer(self) -> BatchPreparer | None:
        if self.model.points.gives_ball_per_point:
            self._preparer = BallBatchPreparer(self.model)
        return self._preparer

    def on_train_epoch_end(self) -> None:
        if self._preparer is not None:
            self._preparer.update(self.model)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        prepared = batch.prepared or {}
        seen = batch.points[:, : self.hparams["training_points"]]
        spheres = self.model.points(seen, order=prepared.get("order"))
        with full_precision(batch.points):
            if self.model.points.gives_ball_per_point:
                return self._ball_losses(batch, spheres, prepared)
            if self._is_spreading():
                return {"loss": losses.chamfer_loss(batch.points, spheres.centres)}
            return self.paper_losses(batch.points, spheres)

    def answer(self, single: Batch, scored: bool) -> Prediction:
        spheres = self.model.points(single.points)
        skeleton = self.model.skeleton(single.points[0], spheres=spheres)
        if not scored:
            return Prediction(single.shapes[0], skeleton)
        if self.model.points.gives_ball_per_point:
            labels = pseudo_labels(single.points, [skeleton]) if single.balls is None else {}
            terms = self._ball_losses(single, spheres, labels)
        else:
            terms = self.paper_losses(single.points, spheres)
        return Prediction(single.shapes[0], skeleton, {"loss": terms["loss"].item()})

    def _is_spreading(self) -> bool:
        if self._progress is None or self._progress.trainer is not self.trainer:
            self._progress = optimisers._Progress(self.trainer)
        if (done := self._progress.at(self.global_step)) is None:
            raise SkelightError("spreading_share needs trainer.max_epochs, max_steps or max_time")
        return done < self.hparams["spreading_share"]

    def _ball_losses(
        self, batch: Batch, spheres: Spheres, labels: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """`labels` are the pseudo-labels, which serve if the batch has no true balls."""
        balls, on_surface = batch.balls, batch.on_surface
        if balls is None:
            if "balls" not in labels:  # a user's own loader need not run `batch_preparer`
                skeletons = (
                    self.model.skeleton(cloud, spheres=spheres.of_cloud(index))
                    for index, cloud in enumerate(batch.points)
                )
                labels = pseudo_labels(batch.points, skeletons)
            balls, on_surface = labels["balls"], labels["on_surface"]
        if on_surface is None:
            on_surface = torch.ones_like(spheres.radii, dtype=torch.bool)
        terms = losses.ball_losses(spheres, balls, on_surface)
        weighted = [weight * terms[name] for name, weight in _BALL_LOSS_WEIGHTS.items()]
        return terms | {"loss": torch.stack(weighted).sum()}

    def paper_losses(self, points: Tensor, spheres: Spheres) -> dict[str, Tensor]:
        """The four terms of Graph-SENet's Eq. 12, and their weighted sum as `loss`."""
        terms = {
            "point_to_sphere": losses.point_to_sphere_loss(points, spheres),
            "sampling": losses.sampling_loss(points, spheres),
            "radius": losses.radius_loss(spheres),
            "uniformity": losses.uniformity_loss(spheres, self.hparams["crowding_threshold"]),
        }
        weighted = [self.hparams[f"{name}_weight"] * term for name, term in terms.items()]
        return terms | {"loss": torch.stack(weighted).sum()}
