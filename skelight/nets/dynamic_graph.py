"""Graph-SENet's encoder (section 2.2.1)."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import pairwise

import torch
from torch import Tensor, nn

from skelight.geometry.neighbours import knn
from skelight.nets.aggregation import Reduction, pool_neighbours
from skelight.nets.blocks import PointNorm, full_precision, shared_mlp

# Scales the initial weights of x_j - x_i. At full size they add the noise of sampling to every
# feature, and the network learns more slowly than one with no neighbours at all.
_INITIAL_EDGE_GAIN = 0.05


class SplitEdgeConv(nn.Module):
    """Eq. 1 and 2 with a linear message: the maximum or sum over j of W [x_i, x_j - x_i].

    With W = [A, B] the message is (A - B) x_i + B x_j. So the products are taken once per point
    instead of once per edge, and only B x_j is pooled.
    """

    def __init__(self, in_channels: int, out_channels: int, reduction: Reduction = "max") -> None:
        super().__init__()
        self.message = nn.Linear(2 * in_channels, out_channels, bias=False)
        self.message.weight.data[:, in_channels:] *= _INITIAL_EDGE_GAIN
        self.reduction: Reduction = reduction

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        """(B, N, C) and (B, N, K) to (B, N, out_channels)."""
        own, relative = self.message.weight.chunk(2, dim=1)
        with full_precision(features) if features.shape[2] == 3 else nullcontext():
            pooled = pool_neighbours(features @ relative.T, neighbours, self.reduction)
            terms = neighbours.shape[2] if self.reduction == "sum" else 1
            return pooled.add(features @ (own - relative).T, alpha=terms)


class DynamicGraphEncoder(nn.Module):
    """Edge convolutions, each on the neighbours in its own input, with first and last fused.

    Args:
        widths: one per convolution. The paper fuses layers 1 and 5.
        out_channels: the width after fusion.
        neighbours: k of each graph.
        reduction: `max` as in DGCNN, or `sum` as Eq. 2 is written.
    """

    def __init__(
        self,
        widths: Sequence[int] = (64, 64, 64, 128, 256),
        out_channels: int = 512,
        neighbours: int = 20,
        reduction: Reduction = "max",
    ) -> None:
        super().__init__()
        self.out_channels = out_channels
        self.neighbours = neighbours
        self.convolutions = nn.ModuleList(
            SplitEdgeConv(before, after, reduction) for before, after in pairwise([3, *widths])
        )
        self.activations = nn.ModuleList(
            nn.Sequential(PointNorm(width), nn.ReLU()) for width in widths
        )
        self.fusion = shared_mlp([widths[0] + widths[-1], out_channels])

    def forward(self, points: Tensor) -> Tensor:
        """(B, N, 3) to (B, N, out_channels)."""
        layers = [points]
        for convolution, activation in zip(self.convolutions, self.activations, strict=True):
            layers.append(activation(convolution(layers[-1], knn(layers[-1], self.neighbours))))
        return self.fusion(torch.cat([layers[1], layers[-1]], dim=-1))
