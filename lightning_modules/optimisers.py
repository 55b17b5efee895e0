"""Optimisers and their schedules."""

import math
from collections.abc import Callable
from typing import Any, Literal

import torch
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from torch import nn

Optimiser = Literal["adam", "muon"]
Schedule = Literal["constant", "cosine"]
_WARM_UP = 0.03
_LEAST_MUON_SIDE = 32


class MuonWithAdam(torch.optim.Optimizer):
    """Muon for wide matrices and Adam for the rest, as one optimiser. Muon takes only matrices."""

    def __init__(self, parameters: list[nn.Parameter], lr: float) -> None:
        wide = [p for p in parameters if p.ndim == 2 and min(p.shape) >= _LEAST_MUON_SIDE]
        rest = [p for p in parameters if not any(p is matrix for matrix in wide)]
        self.parts = [
            torch.optim.Muon(wide, lr, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(rest, lr / 2),
        ]
        super().__init__([part.param_groups[0] for part in self.parts], {})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for part, group in zip(self.parts, self.param_groups, strict=True):
            part.param_groups, part.state = [group], self.state  # a resume replaces both
            part.step()
        return loss


def configure(
    module: nn.Module, optimiser: Optimiser, learning_rate: float, schedule: Schedule, steps: float
) -> OptimizerLRSchedulerConfig:
    """`cosine` warms up and then falls to zero at `steps`."""
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    chosen = (MuonWithAdam if optimiser == "muon" else torch.optim.Adam)(parameters, learning_rate)

    def factor(step: int) -> float:
        if schedule == "constant" or not 0 < steps < math.inf:
            return 1.0
        rising = (step + 1) / (_WARM_UP * steps + 1)
        return min(rising, (1 + math.cos(math.pi * min(step / steps, 1))) / 2)

    scheduler = torch.optim.lr_scheduler.LambdaLR(chosen, factor)
    return {"optimizer": chosen, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
