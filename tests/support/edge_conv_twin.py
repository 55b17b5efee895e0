"""The paper's encoder on torch-geometric's `EdgeConv`, which builds every edge."""

from copy import deepcopy

import torch
from torch import nn

from skelight.geometry.neighbours import flat_index
from skelight.runtime.pyg import EdgeConv


class EveryEdge(nn.Module):
    def __init__(self, split):
        super().__init__()
        self.layer = EdgeConv(nn.Identity(), aggr=split.reduction)
        self.layer.nn = split.message  # after the constructor, which would reset its weights

    def forward(self, features, neighbours):
        sources = flat_index(neighbours, features.shape[1]).flatten()
        targets = torch.arange(len(sources), device=sources.device) // neighbours.shape[2]
        pooled = self.layer(features.flatten(0, 1), torch.stack([sources, targets]))
        return pooled.view(*features.shape[:2], -1)


def on_edge_conv(network):
    """A copy of a `PointNetwork` with the same weights, in the same order."""
    twin = deepcopy(network)
    twin.encoder.convolutions = nn.ModuleList(map(EveryEdge, twin.encoder.convolutions))
    return twin
