"""The classifier's branches. Each gives a score per class by itself."""

from typing import Any

import torch
from torch import Tensor, nn

from skelight.kernel.graph_features import KERNELS, PROFILE
from skelight.nets.attention import HEAD_WIDTH, AttentionBlock, normed
from skelight.nets.blocks import PointNorm, full_precision, shared_mlp
from skelight.nets.loading import build_encoder

_HIDDEN = 128


class Branch(nn.Module):
    """`head` leads from what a subclass found in a shape to its classes."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.head = nn.Sequential(
            nn.Linear(channels, _HIDDEN), nn.LayerNorm(_HIDDEN), nn.GELU(), nn.Dropout(0.3)
        )
        self.classes = nn.Linear(_HIDDEN, classes)

    def conclude(self, features: Tensor) -> Tensor:
        """From (B, T, C), in a way that ignores the order of the T."""
        return self.classes(self.head(torch.cat([features.amax(dim=1), features.mean(dim=1)], -1)))


class PointBranch(Branch):
    """Any encoder, on an upright shape that is squared with the axes."""

    def __init__(self, classes: int, encoder: str, encoder_args: dict[str, Any]) -> None:
        network, channels = build_encoder(encoder, encoder_args)
        super().__init__(2 * channels, classes)
        self.encoder = network

    def forward(self, points: Tensor) -> Tensor:
        patches: Any = getattr(self.encoder, "patches", None)
        return self.conclude(patches(points)[1] if patches else self.encoder(points))


class CommunityBranch(Branch):
    """A convolution whose filters are the kernels, and then attention that they steer."""

    def __init__(self, classes: int, width: int = 96, depth: int = 2) -> None:
        super().__init__(2 * width, classes)
        self.standardise = PointNorm(PROFILE, affine=False)
        self.convolve = nn.Sequential(
            shared_mlp([PROFILE * (1 + KERNELS), width]), nn.Linear(width, width)
        )
        self.steer = nn.Linear(KERNELS, depth * width // HEAD_WIDTH, bias=False)
        self.blocks = nn.ModuleList(AttentionBlock(width, 2) for _ in range(depth))

    def forward(self, profiles: Tensor, kernels: Tensor) -> Tensor:
        """`profiles` (B, K, PROFILE) and `kernels` (B, K, K, KERNELS)."""
        with full_precision(profiles):
            own = self.standardise(profiles)
            filters = kernels / kernels.sum(dim=2, keepdim=True)
            around = torch.einsum("bijc,bjf->bicf", filters, own).flatten(2)
        tokens = self.convolve(torch.cat([own, around], dim=-1))
        biases = (4 * self.steer(kernels)).permute(0, 3, 1, 2).chunk(len(self.blocks), dim=1)
        for block, bias in zip(self.blocks, biases, strict=True):
            tokens = block(tokens, bias=bias)
        return self.conclude(normed(tokens))


class MatrixBranch(nn.Module):
    """The paper's CNN (section 3.3), on the logarithm of its 10 x 10 matrix."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        pools = nn.MaxPool2d(2), nn.AvgPool2d(2, ceil_mode=True), nn.AvgPool2d(2, ceil_mode=True)
        self.layers = nn.Sequential()
        for before, after, pool in zip((1, 32, 64), (32, 64, 128), pools, strict=True):
            self.layers.extend([nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), pool])
        self.layers.extend([nn.Flatten(), nn.Linear(512, 256), nn.ReLU()])
        self.layers.extend([nn.Linear(256, _HIDDEN), nn.ReLU()])
        self.classes = nn.Linear(_HIDDEN, classes)

    def forward(self, kernels: Tensor) -> Tensor:
        """`kernels` (B, 10, 10, 1)."""
        return self.classes(self.layers(kernels.permute(0, 3, 1, 2).log1p()))
