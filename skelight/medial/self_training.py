"""Targets for data with no truth: the network learns what the fit made of its own answer."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from skelight.medial.sweep import project, simplices_of
from skelight.skeleton import Skeleton

_ON_SURFACE = 0.03


def fitted_balls(points: Tensor, skeletons: Iterable[Skeleton]) -> tuple[Tensor, Tensor]:
    """Each point's ball (B, N, 4) on its cloud's skeleton, and whether it touches that ball."""
    found = []
    for cloud, skeleton in zip(points, skeletons, strict=True):
        blends = project(cloud.cpu().numpy(), skeleton.balls, simplices_of(skeleton))
        found.append(blends @ skeleton.balls)
    balls = torch.from_numpy(np.stack(found)).to(points)
    gaps = (points - balls[..., :3]).norm(dim=-1) - balls[..., 3]
    return balls, gaps.abs() < _ON_SURFACE + balls[..., 3] / 2
