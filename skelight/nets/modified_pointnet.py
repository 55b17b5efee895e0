"""PointNet and its three modifications, after Table 2 of the kinematic skeleton paper."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from skelight.errors import SkelightError
from skelight.nets.blocks import PointNorm, shared_mlp

_ATTENTION = 512
_KEYS = 64
_DROPOUT = 0.1


@dataclass(frozen=True)
class _Size:
    convolutions: tuple[int, int, int]
    mlp: int
    alignment: tuple[int, ...] = (64, 128, 1024)
    residual_layers: int = 10


_SIZES = {
    "original": _Size((64, 128, 128), 128, residual_layers=0),
    "small": _Size((32, 64, 128), 256, alignment=(32, 256)),
    "medium": _Size((64, 128, 128), 128),
    "large": _Size((64, 128, 256), 512),
}


class ModifiedPointNet(nn.Module):
    """Two alignment networks, convolutions, a global maximum, and an MLP on all of their features.

    Args:
        size: `original` is the baseline PointNet. The others add ten residual layers and an
            attention block of 512 filters.
    """

    def __init__(self, size: Literal["original", "small", "medium", "large"] = "medium") -> None:
        super().__init__()
        if size not in _SIZES:
            raise SkelightError(f"unknown size {size!r}; choose from {', '.join(_SIZES)}")
        chosen = _SIZES[size]
        first, second, third = chosen.convolutions
        self.out_channels = chosen.mlp
        self.align_points = _Alignment(3, chosen.alignment)
        self.convolutions = nn.ModuleList(
            [
                nn.Sequential(
                    shared_mlp([3, first]),
                    *(_Residual(first) for _ in range(chosen.residual_layers // 2)),
                ),
                shared_mlp([first, second]),
                shared_mlp([second, third]),
            ]
        )
        self.align_features = _Alignment(third, chosen.alignment)
        self.attention = _SelfAttention(third) if chosen.residual_layers else nn.Identity()
        self.lift = shared_mlp([third, _ATTENTION])
        # One layer on the joined features, split so that the global half is computed once.
        self.local = nn.Linear(first + second + 2 * third + _ATTENTION, chosen.mlp, bias=False)
        self.whole = nn.Linear(_ATTENTION, chosen.mlp, bias=False)
        self.mlp = nn.Sequential(
            PointNorm(chosen.mlp), nn.ReLU(), nn.Dropout(_DROPOUT), shared_mlp([chosen.mlp] * 2)
        )

    def forward(self, points: Tensor) -> Tensor:
        levels = [self.align_points(points)]
        for convolution in self.convolutions:
            levels.append(convolution(levels[-1]))
        levels.append(self.attention(self.align_features(levels[-1])))
        levels.append(self.lift(levels[-1]))
        whole = levels[-1].amax(dim=1, keepdim=True)
        return self.mlp(self.local(torch.cat(levels[1:], dim=-1)) + self.whole(whole))


class _Alignment(nn.Module):
    """PointNet's T-Net: a matrix from the whole cloud, which starts as the identity."""

    def __init__(self, channels: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.points = shared_mlp([channels, *widths])
        # No batch norm here: a member's share of a batch may be one cloud.
        self.cloud = nn.Sequential(
            nn.Linear(widths[-1], widths[-1] // 4), nn.LayerNorm(widths[-1] // 4), nn.ReLU()
        )
        self.matrix = nn.Linear(widths[-1] // 4, channels**2, bias=False)
        nn.init.zeros_(self.matrix.weight)

    def forward(self, features: Tensor) -> Tensor:
        channels = features.shape[-1]
        change = self.matrix(self.cloud(self.points(features).amax(dim=1))) / channels
        return features + features @ change.view(-1, channels, channels)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = shared_mlp([width] * 3)[:-1]

    def forward(self, features: Tensor) -> Tensor:
        return (features + self.layers(features)).relu()


class _SelfAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.queries, self.keys = (nn.Linear(width, _KEYS, bias=False) for _ in range(2))
        self.values = nn.Linear(width, width, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        scores = (self.queries(features) * _KEYS**-0.5) @ self.keys(features).mT
        return features + scores.softmax(dim=-1) @ self.values(features)
