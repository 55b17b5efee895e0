"""The largest message over each cell's edges, without a tensor of all the messages."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from skelight.geometry.routes import Route, as_array, fastest_route
from skelight.nets.blocks import full_precision
from skelight.nets.cell_features import EDGE_CHANNELS
from skelight.nets.cell_graphs import CellGraph
from skelight.runtime.jit import compiled


def edge_max(
    values: Tensor, weight: Tensor, graph: CellGraph, route: Route | None = None
) -> Tensor:
    """(N, C) the maximum of `values[sender] + edge @ weight`, for values (M, C)."""
    if (route or fastest_route(values)) != "compiled":
        with full_precision(values):
            # The gradient of index_select needs no sort, as that of plain indexing does.
            sent = values.float().index_select(0, graph.senders.flatten())
            messages = torch.addmm(sent, graph.edges.flatten(0, 1), weight)
            return messages.unflatten(0, graph.senders.shape).max(dim=1).values
    if torch.is_grad_enabled():
        return _EdgeMax.apply(values, weight, graph)
    return _forward(values, weight, graph, None)


def _forward(
    values: Tensor, weight: Tensor, graph: CellGraph, winners: np.ndarray | None
) -> Tensor:
    pooled = torch.empty(len(graph.senders), values.shape[1], dtype=torch.float32)
    arrays = graph.senders.numpy(), graph.edges.numpy(), pooled.numpy()
    _largest(as_array(values), as_array(weight), *arrays, winners)
    return pooled


class _EdgeMax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, weight: Tensor, graph: CellGraph) -> Tensor:
        ctx.graph, ctx.rows = graph, len(values)
        ctx.winners = np.empty((len(graph.senders), values.shape[1]), np.int32)
        return _forward(values, weight, graph, ctx.winners)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        given = as_array(gradients[0])
        values, weight = (
            np.zeros((n, given.shape[1]), np.float32) for n in (ctx.rows, EDGE_CHANNELS)
        )
        _spread(
            given, ctx.winners, ctx.graph.senders.numpy(), ctx.graph.edges.numpy(), values, weight
        )
        return torch.from_numpy(values), torch.from_numpy(weight), None


@compiled(fastmath=True)
def _largest(
    values: np.ndarray,
    weight: np.ndarray,
    senders: np.ndarray,
    edges: np.ndarray,
    pooled: np.ndarray,
    winners: np.ndarray | None,
) -> None:
    w0, w1, w2, w3, w4 = weight[0], weight[1], weight[2], weight[3], weight[4]
    for row in range(len(senders)):
        for c in range(len(w0)):
            pooled[row, c] = -3e38
            if winners is not None:
                winners[row, c] = 0
        for slot in range(senders.shape[1]):
            other = np.uint64(senders[row, slot])
            e0, e1, e2 = edges[row, slot, 0], edges[row, slot, 1], edges[row, slot, 2]
            e3, e4 = edges[row, slot, 3], edges[row, slot, 4]
            for c in range(len(w0)):
                held = pooled[row, c]
                offered = values[other, c] + e0 * w0[c] + e1 * w1[c] + e2 * w2[c] + e3 * w3[c]
                offered += e4 * w4[c]
                if winners is not None:
                    holder = winners[row, c]
                    winners[row, c] = np.int32(slot) if offered > held else holder
                pooled[row, c] = offered if offered > held else held


@compiled(fastmath=True)
def _spread(
    given: np.ndarray,
    winners: np.ndarray,
    senders: np.ndarray,
    edges: np.ndarray,
    values: np.ndarray,
    weight: np.ndarray,
) -> None:
    for row in range(len(senders)):
        for c in range(given.shape[1]):
            slot, gradient = np.uint32(winners[row, c]), given[row, c]
            values[np.uint64(senders[row, slot]), c] += gradient
            for channel in range(EDGE_CHANNELS):
                weight[channel, c] += gradient * edges[row, slot, channel]
