"""The classifier's branches. Each gives a score per class by itself."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from skelight.classifier.orientation import UP_DIRECTIONS
from skelight.kernel.graph_features import KERNELS, PROFILE
from skelight.nets.attention import HEAD_WIDTH, AttentionBlock, normed
from skelight.nets.blocks import PointNorm, full_precision, shared_mlp
from skelight.nets.loading import build_encoder

_HIDDEN = 128
_TILT_SCALE = 0.2  # most tilts are small


class Branch(nn.Module):
    """A subclass finds features in a shape. `head` reads their summary, and `classes` scores it."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.head = _hidden_layer(channels).append(nn.Dropout(0.3))
        self.classes = nn.Linear(_HIDDEN, classes)


def _hidden_layer(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(channels, _HIDDEN), nn.LayerNorm(_HIDDEN), nn.GELU())


def _pooled(features: Tensor) -> Tensor:
    """(B, 2 C) the maximum and the mean of `features` (B, T, C) over T."""
    return torch.cat([features.amax(dim=1), features.mean(dim=1)], dim=-1)


@dataclass
class PointScores:
    """What the point branch makes of B views. C counts the classes, and `unknown` as the last.

    Attributes:
        classes: (B, C) logits, whichever way up the view is.
        up: (B, C, 6) the log-probability of each of `UP_DIRECTIONS`, given the class.
        tilts: (B, 6, 3) from each of those directions to the true up, if it is the nearest.
        flaws: (B, 2) the logits of standing on a floor, and of being seen from one side.
    """

    classes: Tensor
    up: Tensor
    tilts: Tensor
    flaws: Tensor


class PointBranch(Branch):
    """Any encoder, on a shape that is aligned with the axes.

    With `any_pose` it scores each class together with each direction that may be up, and also
    `unknown` and a floor. Without, as in the checkpoints of 0.4.0, the shape must be upright.
    """

    unknown_threshold: Tensor

    def __init__(
        self, classes: int, encoder: str, encoder_args: dict[str, Any], any_pose: bool = False
    ) -> None:
        network, channels = build_encoder(encoder, encoder_args)
        super().__init__(2 * channels, classes)
        self.encoder, self.channels, self.any_pose = network, channels, False
        if any_pose:
            self.add_pose_layers()

    def add_pose_layers(self) -> None:
        """Add the untrained last layers for `unknown`, up and the flaws."""
        self.any_pose, directions = True, len(UP_DIRECTIONS)
        self.unknown, self.pose = nn.Linear(_HIDDEN, 1), _hidden_layer(2 * self.channels)
        self.up, self.tilts = nn.Linear(_HIDDEN, directions), nn.Linear(_HIDDEN, 3 * directions)
        self.flaws = nn.Linear(_HIDDEN, 2)
        self.reset_class_up()
        self.register_buffer("unknown_threshold", torch.zeros(()))
        self.register_load_state_dict_pre_hook(_with_pose_head)

    def reset_class_up(self) -> None:
        """Each class adds its own correction to the scores for up, which starts at zero."""
        outputs = (self.classes.out_features + 1) * len(UP_DIRECTIONS)
        self.class_up = nn.Linear(_HIDDEN, outputs, bias=False)
        nn.init.zeros_(self.class_up.weight)

    def forward(self, points: Tensor) -> PointScores:
        """Score the views `points` (B, N, 3)."""
        patches: Any = getattr(self.encoder, "patches", None)
        pooled = _pooled(patches(points)[1] if patches else self.encoder(points)).float()
        with full_precision(pooled):
            classes = self.classes(hidden := self.head(pooled))
            if not self.any_pose:
                return PointScores(classes, *classes.new_zeros(3, 0))
            pose = self.pose(pooled)
            up = self.class_up(pose).unflatten(1, (-1, len(UP_DIRECTIONS))) + self.up(pose)[:, None]
            return PointScores(
                torch.cat([classes, self.unknown(hidden)], dim=1),
                up.log_softmax(dim=-1),
                _TILT_SCALE * self.tilts(pose).unflatten(1, (-1, 3)),
                self.flaws(pose),
            )


def _with_pose_head(branch: PointBranch, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """The shipped weights have one hidden layer for both the class and the pose."""
    if prefix + "floor.weight" in state:
        for name in ("weight", "bias"):
            floor = state.pop(f"{prefix}floor.{name}")
            state[f"{prefix}flaws.{name}"] = torch.cat([floor, 0 * floor])
            state[f"{prefix}tilts.{name}"] = 0 * branch.get_parameter(f"tilts.{name}")
            for layer in "01":
                state[f"{prefix}pose.{layer}.{name}"] = state[f"{prefix}head.{layer}.{name}"]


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
