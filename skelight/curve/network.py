"""The network that gives each cell a vote for the axis."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from skelight.core.labels import Label
from skelight.nets.blocks import full_precision
from skelight.nets.cell_encoder import CellBlock, CellEncoder
from skelight.nets.cell_features import DESCRIPTOR_CHANNELS
from skelight.nets.cell_graphs import CellLevel, Layer, layers_of, nearest_within_shapes
from skelight.nets.loading import build_encoder
from skelight.nets.renaming import accept_old_names

_PULLS = 4  # levels whose neighbourhood means a coarse vote may move toward
# Each head's outputs and their widths. Stored weights fix the order of the columns.
_COARSE = {"free": 3, "stretch": 1, "pulls": _PULLS, "radius": 1, "detail": 1, "label": len(Label)}
_REFINED = {
    "free": 3,
    "pull": 1,
    "radius": 1,
    "alignment": 5,
    "error": 1,
    "landmark": 2,
    "label": len(Label),
}


@dataclass
class CoarsePrediction:
    """The first prediction per cell. Lengths are in units of the cell's side.

    Attributes:
        offsets: (N, 3) from the cell's mean to the axis, or to a leaf's midrib.
        log_radii: (N,).
        log_detail: (N,) the radius of the thinnest part in the cell, which decides a split.
        logits: (N, 4) of each `Label`. The last is the outlier score.
    """

    features: Tensor
    offsets: Tensor
    log_radii: Tensor
    log_detail: Tensor
    logits: Tensor


@dataclass
class RefinedPrediction:
    """The prediction after each cell has seen those whose coarse votes lie near its own.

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
    """An encoder, a coarse vote, and two blocks among the cells whose votes landed together."""

    def __init__(self, encoder: str, encoder_args: dict[str, Any], width: int = 64) -> None:
        super().__init__()
        self.arguments = {"encoder": encoder, "encoder_args": encoder_args, "width": width}
        self.encoder, channels = build_encoder(encoder, encoder_args)
        self.coarse_head = _head(channels, width, sum(_COARSE.values()))
        self.entry = nn.Linear(channels + DESCRIPTOR_CHANNELS + 4, width)
        self.among_votes = nn.ModuleList(CellBlock(width) for _ in range(2))
        self.refined_head = _head(width, 2 * width, sum(_REFINED.values()))
        accept_old_names(self, {"drafting": "coarse_head", "concluding": "refined_head"})

    @property
    def levels(self) -> int:
        """How many levels its pyramid of cells must have."""
        return len(self.encoder.depths) if isinstance(self.encoder, CellEncoder) else _PULLS

    def coarse(self, pyramid: list[CellLevel]) -> CoarsePrediction:
        """Encode the cells of the pyramid's finest level, and let each vote."""
        layers, cubes = layers_of(pyramid), pyramid[0].cubes
        if isinstance(self.encoder, CellEncoder):
            features = self.encoder.encode(layers)
        else:
            shapes = cubes[:, :3].split(pyramid[0].sizes)
            features = torch.cat([self.encoder(_normalised(means)[None])[0] for means in shapes])
        out = _named(self.coarse_head(features), _COARSE)
        pulled = (out["pulls"][..., None] * _pulls(layers)).sum(dim=1) / cubes[:, 3:]
        offsets = out["free"] * out["stretch"].clamp(-3, 3).exp() + pulled
        log_radii, log_detail = out["radius"][:, 0], out["detail"][:, 0]
        return CoarsePrediction(features, offsets, log_radii, log_detail, out["label"])

    def refine(self, cells: CellLevel, coarse: CoarsePrediction) -> RefinedPrediction:
        """Correct the coarse votes of `cells`, by message passing on the votes' own k-NN graph."""
        offsets, log_radii = coarse.offsets.detach(), coarse.log_radii.detach().clamp(-5, 5)
        units, sides = (log_radii.exp() + 1)[:, None] / 2, cells.cubes[:, 3:]
        balls = torch.cat([cells.cubes[:, :3] + offsets * sides, units * sides], dim=1)
        peers = nearest_within_shapes(balls[:, :3], cells.sizes)
        no_spread = torch.zeros_like(cells.covariances)
        (votes,) = layers_of([CellLevel(cells.sizes, balls, cells.log_counts, no_spread, peers)])
        given = [coarse.features, votes.descriptor, offsets / units, log_radii[:, None]]
        features = self.entry(torch.cat(given, dim=1)).float()
        for block in self.among_votes:
            features = block(features, votes.near)
        out = _named(self.refined_head(features), _REFINED)
        return RefinedPrediction(
            offsets=coarse.offsets + out["free"] * units / 2 + out["pull"] * votes.pull / sides,
            log_radii=coarse.log_radii + out["radius"][:, 0] / 2,
            alignments=out["alignment"],
            log_errors=out["error"][:, 0],
            landmarks=out["landmark"] - 2,  # most cells are at neither
            logits=coarse.logits + out["label"],
            peers=peers,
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


def _named(outputs: Tensor, widths: dict[str, int]) -> dict[str, Tensor]:
    return dict(zip(widths, outputs.float().split(list(widths.values()), dim=1), strict=True))


def _normalised(points: Tensor) -> Tensor:
    low, high = points.aminmax(dim=0)
    return (2 * points - low - high) / (high - low).max()


def _pulls(layers: list[Layer]) -> Tensor:
    """(N, _PULLS, 3) from each cell to the mean around it in each of the finest layers."""
    first = layers[0].pull
    pulls, holders = [first], torch.arange(len(first), device=first.device)
    for layer in layers[1:_PULLS]:
        assert layer.up is not None
        holders = layer.up.senders[holders, 0]
        pulls.append((layer.positions + layer.pull)[holders] - layers[0].positions)
    return torch.stack(pulls, dim=1)


def _head(channels: int, width: int, outputs: int) -> nn.Sequential:
    last = nn.Linear(width, outputs)
    nn.init.normal_(last.weight, std=0.01)
    norm = nn.LayerNorm(channels, elementwise_affine=False)
    return nn.Sequential(norm, nn.Linear(channels, width), nn.ReLU(inplace=True), last)
