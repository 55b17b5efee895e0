"""Nodes that need no network."""

from typing import Literal

import torch
from torch import Tensor

from skelight.geometry.neighbours import gather, nearest
from skelight.geometry.sampling import kmeans, sample
from skelight.skeleton import Skeleton

Baseline = Literal["farthest", "kmeans"]


def baseline_nodes(points: Tensor, method: Baseline, count: int) -> Skeleton:
    """`count` unlinked nodes for `points` (N, 3).

    They are farthest-point samples with no radius, or k-means centres whose spheres touch their
    nearest point.
    """
    clouds = points[None].cpu()
    if method == "farthest":
        centres = gather(clouds, sample(clouds, count, "farthest"))
        return Skeleton(centres[0].numpy(), torch.zeros(centres.shape[1]).numpy())
    centres, _ = kmeans(clouds, count)
    # This radius reconstructs about 30 % better than the mean distance of a cell's points.
    return Skeleton(centres[0].numpy(), nearest(clouds, centres)[0][0].numpy())
