"""Self-training on data with no truth: the network learns from its own skeletons after the fit."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from skelight.batch import Batch
from skelight.medial.model import MedialModel
from skelight.medial.sweep import project, simplices_of
from skelight.nets.patches import farthest_order
from skelight.skeleton import Skeleton

# A point counts as on the surface within this distance of its ball, plus half the ball's radius.
_ON_SURFACE = 0.03


def pseudo_labels(points: Tensor, skeletons: Iterable[Skeleton]) -> dict[str, Tensor]:
    """Project `points` (B, N, 3) onto each cloud's skeleton, to stand in for a batch's truth.

    Returns each point's swept ball as `balls` (B, N, 4), and as `on_surface` (B, N) whether the
    point touches that ball.
    """
    projected = [
        project(cloud.cpu().numpy(), skeleton.balls, simplices_of(skeleton)) @ skeleton.balls
        for cloud, skeleton in zip(points, skeletons, strict=True)
    ]
    balls = torch.from_numpy(np.stack(projected)).to(points)
    distances = (points - balls[..., :3]).norm(dim=-1) - balls[..., 3]
    return {"balls": balls, "on_surface": distances.abs() < _ON_SURFACE + balls[..., 3] / 2}


class BallBatchPreparer:
    """The CPU's share of the ball head's training step, which runs in the loader's workers.

    It gives the farthest-point `order`, and `pseudo_labels` if the batch has no true balls. Those
    come from the teacher, a copy of the model in shared memory, which `update` refreshes.
    """

    def __init__(self, model: MedialModel) -> None:
        with torch.random.fork_rng(devices=[]):
            self.teacher = MedialModel.from_arguments(model.arguments).eval().share_memory()
        self.update(model)

    def update(self, model: MedialModel) -> None:
        """Give the teacher this model's weights. Under FSDP every rank must call it."""
        weights = model.state_dict()
        for name, tensor in weights.items():
            if hasattr(tensor, "full_tensor"):
                weights[name] = tensor.full_tensor()
        self.teacher.load_state_dict(weights)

    def __call__(self, batch: Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        prepared = {"order": farthest_order(batch.points)}
        if batch.balls is None:
            prepared |= pseudo_labels(batch.points, map(self.teacher.skeleton, batch.points))
        return prepared
