"""Optimisers and their schedules."""

import math
from collections.abc import Callable
from typing import Any, Literal

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRSchedulerConfig
from torch import nn

Optimiser = Literal["adam", "muon"]
Schedule = Literal["constant", "cosine", "exponential", "cyclical"]
_FINAL_DECAY = 0.03
_CYCLES = 4
_WARM_UP = 0.03
_LEAST_MUON_SIDE = 32
_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.02


class MuonWithAdam(torch.optim.Adam):
    """Muon for wide matrices, and Adam at half the rate for the rest.

    `torch.optim.Muon` always works in bfloat16, which triples a step on CPUs without those
    instructions. This one works in `dtype`.
    """

    def __init__(
        self, parameters: list[nn.Parameter], lr: float, dtype: torch.dtype = torch.float32
    ) -> None:
        self.dtype = dtype
        wide = [p for p in parameters if p.ndim == 2 and min(p.shape) >= _LEAST_MUON_SIDE]
        rest = [p for p in parameters if not any(p is matrix for matrix in wide)]
        super().__init__([{"params": wide, "lr": lr}, {"params": rest, "lr": lr / 2}])

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        rate = self.param_groups[0]["lr"]
        for matrix in self.param_groups[0]["params"]:
            if matrix.grad is None:
                continue
            if not (state := self.state[matrix]):  # Adam expects a step in every state it loads
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
            state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonalised(matrix.grad.lerp(state["momentum"], _MOMENTUM).to(self.dtype))
            like_adam = 0.2 * max(matrix.shape) ** 0.5
            matrix.mul_(1 - rate * _WEIGHT_DECAY).sub_(update, alpha=rate * like_adam)
            matrix.grad = None  # so that Adam passes it by
        super().step()
        return loss


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / matrix.norm().clamp_min(1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def configure(module: LightningModule) -> OptimizerLRSchedulerConfig:
    """From the module's hyperparameters `optimiser`, `learning_rate` and `schedule`.

    A module with only a rate gets Adam at that rate.
    `cosine` warms up and then falls to zero, `exponential` falls to 3 %, and `cyclical` falls
    along a cosine four times.
    """
    rate, schedule = module.hparams["learning_rate"], module.hparams.get("schedule", "constant")
    steps = module.trainer.estimated_stepping_batches
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    dtype = torch.bfloat16 if module.trainer.precision == "bf16-mixed" else torch.float32
    is_muon = module.hparams.get("optimiser") == "muon"
    chosen = (
        MuonWithAdam(parameters, rate, dtype) if is_muon else torch.optim.Adam(parameters, rate)
    )

    def factor(step: int) -> float:
        if schedule == "constant" or not 0 < steps < math.inf:
            return 1.0
        done = min(step / steps, 1)
        if schedule == "exponential":
            return _FINAL_DECAY**done
        if schedule == "cyclical":
            return (1 + math.cos(math.pi * (done * _CYCLES % 1))) / 2
        return min((step + 1) / (_WARM_UP * steps + 1), (1 + math.cos(math.pi * done)) / 2)

    scheduler = torch.optim.lr_scheduler.LambdaLR(chosen, factor)
    return {"optimizer": chosen, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
