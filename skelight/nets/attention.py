"""Transformer layers for a few tokens that have positions in space."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from skelight.nets.renaming import accept_old_names

HEAD_WIDTH = 32


def normed(features: Tensor) -> Tensor:
    """Layer normalisation over the last axis, with no learned scale or shift."""
    return functional.layer_norm(features, features.shape[-1:])


def locality_bias(positions: Tensor, tokens: Tensor, steepest: float) -> Tensor:
    """An attention bias (B, heads, T, T) that falls linearly with distance, as in ALiBi.

    `tokens` (B, T, C) lie at `positions` (B, T, 3). The first head has a slope of zero and sees
    the whole shape. The last has the `steepest` slope and sees only nearby tokens.
    """
    heads = tokens.shape[-1] // HEAD_WIDTH
    slopes = steepest * torch.linspace(0, 1, heads, device=tokens.device).square()
    distances = (positions[:, :, None] - positions[:, None]).square().sum(dim=-1).sqrt()
    return distances.to(tokens)[:, None] * -slopes.to(tokens)[:, None, None]


class AttentionBlock(nn.Module):
    """A pre-norm transformer block: residual self-attention, then a residual MLP.

    Args:
        width: the tokens' channels, a multiple of `HEAD_WIDTH`.
        expansion: how many times wider the MLP's hidden layer is.
        placed: add a linear encoding of position to keys and values, so that a token also learns
            where the tokens that it attends to lie, relative to itself.
    """

    def __init__(self, width: int, expansion: int, placed: bool = False) -> None:
        super().__init__()
        self.heads = width // HEAD_WIDTH
        self.queries, self.keys, self.values, self.merge = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )
        self.position_encoding = nn.Parameter(torch.randn(2, 3, width)) if placed else None
        self.widen = nn.Linear(width, expansion * width)
        self.narrow = nn.Linear(expansion * width, width, bias=False)
        nn.init.zeros_(self.merge.weight)
        nn.init.zeros_(self.narrow.weight)
        accept_old_names(self, {"place": "position_encoding"})

    def forward(
        self, tokens: Tensor, positions: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:
        """`tokens` (B, T, C) at `positions` (B, T, 3). `bias` (B, heads, T, T) adds to scores."""
        inputs = normed(tokens)
        queries, keys, values = self.queries(inputs), self.keys(inputs), self.values(inputs)
        own_position: Tensor | float = 0.0
        if self.position_encoding is not None and positions is not None:
            own_position = positions @ self.position_encoding[1]
            keys.add_(positions @ self.position_encoding[0])
            values.add_(own_position)
        q, k, v = (
            rows.unflatten(-1, (self.heads, -1)).transpose(1, 2) for rows in (queries, keys, values)
        )
        attended = functional.scaled_dot_product_attention(q, k, v, attn_mask=bias)
        tokens = self.merge(attended.transpose(1, 2).flatten(2) - own_position).add_(tokens)
        return self.narrow(functional.gelu(self.widen(normed(tokens)))).add_(tokens)
