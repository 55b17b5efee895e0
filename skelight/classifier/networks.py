"""The classifier's branches. Each gives a score per class by itself."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from skelight.kernel.graph_features import KERNELS, PROFILE
from skelight.nets.attention import HEAD_WIDTH, AttentionBlock, normed
from skelight.nets.blocks import PointNorm, full_precision, shared_mlp
from skelight.nets.loading import build_encoder
from skelight.nets.patch_pyramid import Patches, PatchPyramid, cut_into_patches

_HIDDEN = 128


class Branch(nn.Module):
    """A subclass finds features in a shape. `head` reads their summary, and `classes` scores it."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.head = nn.Sequential(
            nn.Linear(channels, _HIDDEN), nn.LayerNorm(_HIDDEN), nn.GELU(), nn.Dropout(0.3)
        )
        self.classes = nn.Linear(_HIDDEN, classes)


def _pooled(features: Tensor) -> Tensor:
    """(B, 2 C) the maximum and the mean of `features` (B, T, C) over T."""
    return torch.cat([features.amax(dim=1), features.mean(dim=1)], dim=-1)


class PointBranch(Branch):
    """Any encoder, on a view of a shape that is aligned with the axes.

    With `any_pose` it also has a `ViewHead`. Without, as in the checkpoints of 0.4.0, the shape
    must be upright and whole.
    """

    def __init__(
        self, classes: int, encoder: str, encoder_args: dict[str, Any], any_pose: bool = False
    ) -> None:
        network, channels = build_encoder(encoder, encoder_args)
        super().__init__(2 * channels, classes)
        self.encoder, self.channels = network, 2 * channels
        self.view = ViewHead(self.channels, classes) if any_pose else None

    @property
    def prepare(self) -> Callable[[Tensor], Tensor | Patches]:
        """The function from points (B, N, 3) to the input of `summary`. It holds no weights."""
        if isinstance(self.encoder, PatchPyramid):
            return partial(cut_into_patches, coarse=self.encoder.coarse)
        return torch.clone

    def summary(self, inputs: Tensor | Patches) -> Tensor:
        """(B, channels) the encoder's features, pooled over each view."""
        encode: Any = self.encoder.encode if isinstance(inputs, Patches) else self.encoder
        return _pooled(encode(inputs)).float()

    def forward(self, summary: Tensor) -> ViewScores:
        with full_precision(summary):
            classes = self.classes(self.head(summary))
            return self.view(summary, classes) if self.view else ViewScores(classes, None)


class ViewScores(NamedTuple):
    """What the point branch makes of B views.

    Attributes:
        answers: (B, classes + 2) logits of being an upright shape of each class, of being
            unknown, and of being a known shape that is tipped over. Those two need a `ViewHead`.
        flaws: (B, 2) the logits of standing on a floor, and of being seen from one side.
    """

    answers: Tensor
    flaws: Tensor | None


class ViewHead(nn.Module):
    """Judges a view, and corrects the classes' logits as far as it is seen from one side only."""

    unknown_threshold: Tensor

    def __init__(self, channels: int, classes: int, width: int = 256) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            PointNorm(channels),
            nn.Dropout(0.1),
            *(nn.Linear(channels, width), nn.GELU(), nn.Dropout(0.1)),
            *(nn.Linear(width, width), nn.GELU(), nn.Dropout(0.2)),
        )
        self.rejections, self.flaws = nn.Linear(width, 2), nn.Linear(width, 2)
        self.register_buffer("unknown_threshold", torch.zeros(()))
        self.reset_corrections(classes)

    def reset_corrections(self, classes: int) -> None:
        self.corrections = nn.Linear(self.flaws.in_features, classes, bias=False)
        nn.init.zeros_(self.corrections.weight)

    def forward(self, summary: Tensor, classes: Tensor) -> ViewScores:
        flaws = self.flaws(hidden := self.hidden(summary))
        classes = classes + flaws[:, 1:].detach().sigmoid() * self.corrections(hidden)
        return ViewScores(torch.cat([classes, self.rejections(hidden)], dim=1), flaws)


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
        return self.classes(self.head(_pooled(normed(tokens))))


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
