"""Nodes that need no network."""

from typing import Literal

import torch
from torch import Tensor

from skelight.geometry.neighbours import gather
from skelight.geometry.sampling import cell_means, kmeans, sample
from skelight.skeleton import Skeleton

Baseline = Literal["farthest", "kmeans"]


def baseline_nodes(points: Tensor, method: Baseline, count: int) -> Skeleton:
    """Farthest-point samples with no radius, or k-means centres with their cell's mean distance."""
    clouds = points[None].cpu()
    if method == "farthest":
        centres = gather(clouds, sample(clouds, count, "farthest"))
        return Skeleton(centres[0].numpy(), torch.zeros(centres.shape[1]).numpy())
    centres, cells = kmeans(clouds, count)
    distances = (clouds - gather(centres, cells)).norm(dim=-1, keepdim=True)
    radii = cell_means(distances, cells, torch.zeros_like(centres[..., :1]))
    return Skeleton(centres[0].numpy(), radii.numpy())
