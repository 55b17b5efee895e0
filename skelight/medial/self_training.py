"""Targets for data with no truth: the network learns what the fit made of its own answer."""

import numpy as np
import torch
from torch import Tensor

from skelight.medial.heads import Spheres
from skelight.medial.model import MedialModel
from skelight.medial.sweep import project, simplices_of

_ON_SURFACE = 0.03


def fitted_balls(model: MedialModel, points: Tensor, spheres: Spheres) -> tuple[Tensor, Tensor]:
    """Each point's ball (B, N, 4) on the fitted skeleton, and whether it touches that ball."""
    found = []
    for index, cloud in enumerate(points):
        skeleton = model.skeleton(cloud, spheres=spheres.of_cloud(index))
        blends = project(cloud.cpu().numpy(), skeleton.balls, simplices_of(skeleton))
        found.append(blends @ skeleton.balls)
    balls = torch.from_numpy(np.stack(found)).to(points)
    gaps = (points - balls[..., :3]).norm(dim=-1) - balls[..., 3]
    return balls, gaps.abs() < _ON_SURFACE + balls[..., 3] / 2
