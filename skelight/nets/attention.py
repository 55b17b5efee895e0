"""Transformer layers for a few tokens that have places."""

import torch
from torch import Tensor, nn
from torch.nn import functional

HEAD_WIDTH = 32


def normed(features: Tensor) -> Tensor:
    return functional.layer_norm(features, features.shape[-1:])


def locality_bias(places: Tensor, tokens: Tensor, steepest: float) -> Tensor:
    """(B, heads, T, T) with which some heads see the whole shape, and others ever less of it."""
    slopes = steepest * torch.linspace(0, 1, tokens.shape[-1] // HEAD_WIDTH).square()
    gaps = (places[:, :, None] - places[:, None]).square().sum(dim=-1).sqrt()
    return gaps.to(tokens)[:, None] * -slopes.to(tokens)[:, None, None]


class AttentionBlock(nn.Module):
    """Attention and an MLP, both residual. A token also learns where the ones it reads lie."""

    def __init__(self, width: int, expansion: int, placed: bool = False) -> None:
        super().__init__()
        self.heads = width // HEAD_WIDTH
        self.queries, self.keys, self.values, self.merge = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )
        self.place = nn.Parameter(torch.randn(2, 3, width)) if placed else None
        self.widen = nn.Linear(width, expansion * width)
        self.narrow = nn.Linear(expansion * width, width, bias=False)
        nn.init.zeros_(self.merge.weight)
        nn.init.zeros_(self.narrow.weight)

    def forward(
        self, tokens: Tensor, places: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:
        """`tokens` (B, T, C) at `places` (B, T, 3); `bias` (B, heads, T, T) adds to the scores."""
        own = normed(tokens)
        queries, keys, values = self.queries(own), self.keys(own), self.values(own)
        where: Tensor | float = 0.0
        if self.place is not None and places is not None:
            where = places @ self.place[1]
            keys, values = keys.add_(places @ self.place[0]), values.add_(where)
        q, k, v = (
            rows.unflatten(-1, (self.heads, -1)).transpose(1, 2).flatten(0, 1)
            for rows in (queries, keys, values)
        )
        # Written out, because torch's fused attention is five times slower in bfloat16 on a CPU.
        bias = q.new_zeros(()) if bias is None else bias.flatten(0, 1)
        read = torch.baddbmm(bias, q, k.mT, alpha=HEAD_WIDTH**-0.5).softmax(dim=-1) @ v
        read = read.unflatten(0, (-1, self.heads)).transpose(1, 2).flatten(2)
        tokens = self.merge(read.sub_(where)).add_(tokens)
        return self.narrow(functional.gelu(self.widen(normed(tokens)))).add_(tokens)
