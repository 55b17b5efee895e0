"""Layers on features laid out as (B, N, C)."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import pairwise

import torch
from torch import Tensor, nn


def full_precision(like: Tensor) -> AbstractContextManager[object]:
    """Suspend mixed precision, which is too coarse for geometry."""
    return torch.autocast(like.device.type, enabled=False)


class PointNorm(nn.BatchNorm1d):
    """Batch normalisation over all points of all clouds."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.flatten(0, -2)).view_as(features)


class CloudNorm(nn.InstanceNorm1d):
    """Instance normalisation: over the points of each cloud alone, in training and after it."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.mT).mT


def use_instance_norm(network: nn.Module) -> None:
    """Replace every `PointNorm` inside an untrained network by a `CloudNorm`."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, PointNorm):
            network.set_submodule(name, CloudNorm(layer.num_features, affine=layer.affine))


def shared_mlp(widths: Sequence[int]) -> nn.Sequential:
    """Linear, norm and ReLU for each step in `widths`, applied to every point alike."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after, bias=False), PointNorm(after), nn.ReLU()]
    return nn.Sequential(*layers)
