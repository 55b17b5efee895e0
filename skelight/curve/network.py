"""The network that gives each cell a vote for the axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skelight.core.labels import Label
from skelight.geometry.frame import Frame
from skelight.geometry.octree import Cells
from skelight.nets.blocks import full_precision
from skelight.nets.cell_encoder import CellBlock, CellEncoder
from skelight.nets.cell_graphs import DESCRIPTOR_CHANNELS, Layer, layer_of, layers_of
from skelight.nets.loading import build_encoder

_PULLS = 4
_DRAFT = (3, 1, _PULLS, 1, 1, len(Label))
_FINAL = (3, 1, 1, 5, 1, 2, len(Label))


@dataclass
class Draft:
    """A first answer per cell. Lengths are in units of the cell's side.

    Attributes:
        offsets: (N, 3) from the cell's mean to the axis, or to a leaf's midrib.
        log_radii: (N,).
        log_detail: (N,) the radius of the thinnest part in the cell, which decides a split.
        logits: (N, 4) of each `Label`. The last is the outlier score.
        neighbours: (N, K) the nearest cells.
    """

    features: Tensor
    offsets: Tensor
    log_radii: Tensor
    log_detail: Tensor
    logits: Tensor
    neighbours: Tensor


@dataclass
class Field:
    """The answer after cells have compared their votes.

    Attributes:
        alignments: (N, 5) the axis' direction, which has no sign, as `alignment_of` writes it.
        log_errors: (N,) how far the vote is expected to miss, in units of radius plus half a side.
        landmarks: (N, 2) the logits that the vote is at a true tip, and at a true fork.
        peers: (N, K) the cells whose first votes were nearest.
    """

    offsets: Tensor
    log_radii: Tensor
    alignments: Tensor
    log_errors: Tensor
    landmarks: Tensor
    logits: Tensor
    peers: Tensor


class FieldNetwork(nn.Module):
    """An encoder, a first vote, and two blocks among the cells whose votes landed together."""

    def __init__(self, encoder: str, encoder_args: dict[str, Any], width: int = 64) -> None:
        super().__init__()
        self.arguments = {"encoder": encoder, "encoder_args": encoder_args, "width": width}
        self.encoder, channels = build_encoder(encoder, encoder_args)
        self.drafting = _head(channels, width, sum(_DRAFT))
        self.entry = nn.Linear(channels + DESCRIPTOR_CHANNELS + 4, width)
        self.among_votes = nn.ModuleList(CellBlock(width) for _ in range(2))
        self.concluding = _head(width, 2 * width, sum(_FINAL))

    def draft(self, cells: Cells) -> Draft:
        device = self.entry.weight.device
        if isinstance(self.encoder, CellEncoder):
            layers = layers_of(cells, len(self.encoder.depths), device)
            features = self.encoder.encode(layers)
        else:
            layers = layers_of(cells, _PULLS, device)
            points = Frame.around(cells.means).normalise(cells.means)
            features = self.encoder(torch.tensor(points[None], device=device).float())[0]
        outputs = self.drafting(features).float()
        free, stretch, amounts, log_radii, log_detail, logits = outputs.split(_DRAFT, dim=1)
        pulled = (amounts[..., None] * _pulls(layers, cells)).sum(dim=1)
        offsets = free * stretch.clamp(-3, 3).exp() + pulled
        neighbours = layers[0].near.senders
        return Draft(features, offsets, log_radii[:, 0], log_detail[:, 0], logits, neighbours)

    def conclude(self, cells: Cells, draft: Draft) -> Field:
        offsets, log_radii = draft.offsets.detach(), draft.log_radii.detach().clamp(-5, 5)
        units = (log_radii.exp() + 1)[:, None] / 2
        placed = torch.cat([offsets, units], dim=1).cpu().numpy() * cells.sides[:, None]
        placed[:, :3] += cells.means
        votes = layer_of(placed, cells.counts, np.zeros_like(cells.covariances), offsets.device)
        given = [draft.features, votes.descriptor, offsets / units, log_radii[:, None]]
        features = self.entry(torch.cat(given, dim=1)).float()
        for block in self.among_votes:
            features = block(features, votes.near)
        outputs = self.concluding(features).float()
        free, amount, growth, alignments, log_errors, landmarks, logits = outputs.split(_FINAL, 1)
        pull = votes.pull / offsets.new_tensor(cells.sides[:, None])
        return Field(
            draft.offsets + free * units / 2 + amount * pull,
            draft.log_radii + growth[:, 0] / 2,
            alignments,
            log_errors[:, 0],
            landmarks - 2,
            draft.logits + logits,
            votes.near.senders,
        )


def alignment_of(directions: Tensor) -> Tensor:
    """(N, 5) unit vectors that are the same for a direction and its opposite."""
    x, y, z = directions.unbind(dim=1)
    sides = torch.stack([(x * x - y * y) / 2, x * y, x * z, y * z], dim=1) * 3**0.5
    return torch.cat([sides, (z * z - (x * x + y * y) / 2)[:, None]], dim=1)


def direction_of(alignments: Tensor) -> Tensor:
    """(N, 3) the unit directions that the alignments are nearest to."""
    with full_precision(alignments):
        plus, xy, xz, yz, zz = alignments.unbind(dim=1)
        zz, shift = zz / 3**0.5, alignments.norm(dim=1) * 0.8 + 1e-6
        entries = [shift + plus - zz, xy, xz, xy, shift - plus - zz, yz, xz, yz, shift + 2 * zz]
        matrices = (torch.stack(entries) / shift).view(3, 3, -1)
        for _ in range(4):  # its 16th power has only the largest eigenvector left
            matrices = (matrices[:, :, None] * matrices).sum(dim=1)
        longest = matrices.diagonal().argmax(dim=1)
        rows = matrices[longest, :, torch.arange(len(longest), device=longest.device)]
        return rows / rows.norm(dim=1, keepdim=True)


def _pulls(layers: list[Layer], cells: Cells) -> Tensor:
    """(N, _PULLS, 3) from each cell to the mean around it in each of the finest layers."""
    first = layers[0].pull
    pulls, holders = [first], torch.arange(len(first), device=first.device)
    for layer in layers[1:_PULLS]:
        assert layer.up is not None
        holders = layer.up.senders[holders, 0]
        pulls.append((layer.positions + layer.pull)[holders] - layers[0].positions)
    return torch.stack(pulls, dim=1) / first.new_tensor(cells.sides[:, None, None])


def _head(channels: int, width: int, outputs: int) -> nn.Sequential:
    last = nn.Linear(width, outputs)
    nn.init.normal_(last.weight, std=0.01)
    norm = nn.LayerNorm(channels, elementwise_affine=False)
    return nn.Sequential(norm, nn.Linear(channels, width), nn.ReLU(inplace=True), last)
