"""Graph-SENet's graph autoencoder (section 2.3.1), which predicts links between nodes."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from skelight.medial.heads import Spheres
from skelight.nets.blocks import PointNorm, shared_mlp

WIDTHS = (32, 32, 48, 64, 64, 80, 96, 96, 102, 128, 128, 144)
_SQUEEZED = 16


class LinkNetwork(nn.Module):
    """Eq. 13: residual GCN layers on X = [C, r, F], then inner products."""

    def __init__(self, channels: int, widths: Sequence[int] = WIDTHS) -> None:
        from skelight.runtime.pyg import DenseGCNConv  # slow to import, and needed only here

        super().__init__()
        self.arguments = {"widths": list(widths)}
        self.squeeze = shared_mlp([channels, 64, _SQUEEZED])
        steps = list(pairwise([4 + _SQUEEZED, *widths]))
        self.convolutions = nn.ModuleList(DenseGCNConv(a, b, bias=False) for a, b in steps)
        self.norms = nn.ModuleList(PointNorm(width) for width in widths)
        self.shortcuts = nn.ModuleList(
            nn.Identity() if a == b else nn.Linear(a, b, bias=False) for a, b in steps
        )
        self.embed = nn.Linear(widths[-1], widths[-1])

    def forward(self, nodes: Spheres, priors: Tensor) -> Tensor:
        """(B, M, M) a logit for each pair of nodes."""
        features = torch.cat([nodes.balls, self.squeeze(nodes.features)], dim=-1)
        layers = zip(self.convolutions, self.norms, self.shortcuts, strict=True)
        for convolution, norm, shortcut in layers:
            features = shortcut(features) + norm(convolution(features, priors.float())).relu()
        latent = self.embed(features) / features.shape[-1] ** 0.25
        return (latent @ latent.mT).float()
