"""PointNet (Qi et al. 2017), the other encoder of Graph-SENet's Table 3."""

import torch
from torch import Tensor, nn

from skelight.nets.blocks import shared_mlp


class PointNetEncoder(nn.Module):
    """Each point's own features beside their maximum over the cloud. No alignment networks."""

    def __init__(self, local_channels: int = 64, global_channels: int = 448) -> None:
        super().__init__()
        self.out_channels = local_channels + global_channels
        self.local = shared_mlp([3, 64, local_channels])
        self.lift = shared_mlp([local_channels, 128, global_channels])

    def forward(self, points: Tensor) -> Tensor:
        """(B, N, 3) to (B, N, out_channels)."""
        local = self.local(points)
        pooled = self.lift(local).max(dim=1, keepdim=True).values
        return torch.cat([local, pooled.expand(-1, points.shape[1], -1)], dim=-1)
