"""Pooling over neighbours that never builds a tensor of all the edges."""

from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skelight.geometry.neighbours import flat_index
from skelight.geometry.routes import Route, as_array, fastest_route, for_each_cloud
from skelight.runtime.jit import compiled

Reduction = Literal["max", "sum"]


def pool_neighbours(
    values: Tensor, neighbours: Tensor, reduction: Reduction = "max", route: Route | None = None
) -> Tensor:
    """Reduce `values` (B, N, C) over `neighbours` (B, Q, K) to (B, Q, C)."""
    if reduction == "max" and (route or fastest_route(values)) == "compiled":
        return _NeighbourMax.apply(values, neighbours)
    bags = flat_index(neighbours, values.shape[1]).flatten(0, 1)
    pooled = functional.embedding_bag(bags, values.flatten(0, 1).float(), mode=reduction)
    return pooled.view(*neighbours.shape[:2], -1)


class _NeighbourMax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, neighbours: Tensor) -> Tensor:
        rows, index = as_array(values), neighbours.contiguous().numpy()
        pooled = torch.empty(*index.shape[:2], rows.shape[2], dtype=torch.float32)
        winners = torch.empty_like(pooled, dtype=torch.int32)
        out, won = pooled.numpy(), winners.numpy()
        for_each_cloud(lambda b: _gather_max(rows[b], index[b], out[b], won[b]), len(rows))
        ctx.save_for_backward(winners)
        ctx.shape = values.shape
        return pooled

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        rows, won = as_array(gradients[0]), ctx.saved_tensors[0].numpy()
        total = torch.zeros(ctx.shape, dtype=torch.float32)
        out = total.numpy()
        for_each_cloud(lambda b: _scatter_add(rows[b], won[b], out[b]), len(rows))
        return total, None


@compiled()
def _gather_max(
    values: np.ndarray, neighbours: np.ndarray, pooled: np.ndarray, winners: np.ndarray
) -> None:
    """Fill `pooled` (Q, C) with maxima of `values` (N, C), and `winners` with their rows."""
    for query in range(len(neighbours)):
        best, winner = pooled[query], winners[query]
        first = neighbours[query, 0]
        for channel in range(len(best)):
            best[channel], winner[channel] = values[first, channel], first
        for slot in range(1, neighbours.shape[1]):
            other = np.int32(neighbours[query, slot])
            row = values[other]
            for channel in range(len(best)):
                current, current_row, candidate = best[channel], winner[channel], row[channel]
                winner[channel] = other if candidate > current else current_row
                best[channel] = candidate if candidate > current else current


@compiled()
def _scatter_add(gradient: np.ndarray, winners: np.ndarray, total: np.ndarray) -> None:
    for query in range(len(winners)):
        for channel in range(winners.shape[1]):
            total[np.uint32(winners[query, channel]), channel] += gradient[query, channel]
