"""Optimisers and their schedules."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Timer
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
        self,
        parameters: list[nn.Parameter],
        lr: float,
        dtype: torch.dtype = torch.float32,
        weight_decay: float = _WEIGHT_DECAY,
    ) -> None:
        self.dtype, self.weight_decay = dtype, weight_decay
        wide = [p for p in parameters if p.ndim == 2 and min(p.shape) >= _LEAST_MUON_SIDE]
        rest = [p for p in parameters if not any(p is matrix for matrix in wide)]
        super().__init__([{"params": wide, "lr": lr}, {"params": rest, "lr": lr / 2}])

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        rate = self.param_groups[0]["lr"]
        by_shape = defaultdict(list)
        for matrix in self.param_groups[0]["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
                if not (state := self.state[matrix]):  # Adam expects a step in each state it loads
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
        for shape, matrices in by_shape.items():  # as one batch, which spares a GPU most launches
            gradients = [matrix.grad for matrix in matrices]
            momenta = [self.state[matrix]["momentum"] for matrix in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            nesterov = torch.stack(gradients).lerp_(torch.stack(momenta), _MOMENTUM)
            updates = _orthogonalised(nesterov.to(self.dtype)).to(nesterov.dtype).contiguous()
            scale_of_adam = 0.2 * max(shape) ** 0.5
            torch._foreach_mul_(matrices, 1 - rate * self.weight_decay)
            torch._foreach_sub_(matrices, updates.unbind(), alpha=rate * scale_of_adam)
            for matrix in matrices:
                matrix.grad = None  # so that Adam skips it
        super().step()
        return loss


def _orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    """Five Newton-Schulz steps, which bring every singular value of (K, M, N) near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = 3.4445 * matrices + (2.0315 * gram @ gram - 4.775 * gram) @ matrices
    return matrices


class _Progress:
    """The share of a fit that is done: by its steps, or by `trainer.max_time` if that is nearer."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer, self.steps = trainer, trainer.estimated_stepping_batches
        timers = [own for own in getattr(trainer, "callbacks", []) if isinstance(own, Timer)]
        self.timer = next((own for own in timers if own.time_remaining() is not None), None)
        self.start_up = 0.0

    def at(self, step: int) -> float | None:
        """None for a fit without an end."""
        by_steps = step / self.steps if 0 < self.steps < math.inf else None
        if self.timer is None:
            return by_steps and min(by_steps, 1)
        if step <= 1:  # starting workers and compiling must not use up the warm-up
            self.start_up = self.timer.time_elapsed()
        spent = self.timer.time_elapsed() - self.start_up
        by_clock = spent / max(spent + (self.timer.time_remaining() or 0), 1e-9)
        return self.trainer.strategy.broadcast(min(max(by_steps or 0, by_clock), 1))


def configure(module: LightningModule) -> OptimizerLRSchedulerConfig:
    """Build them from the hyperparameters `optimiser`, `learning_rate`, `schedule`, `weight_decay`.

    A module with only a rate gets Adam at that rate. `weight_decay` is Muon's.
    `cosine` warms up and then falls to zero, `exponential` falls to 3 %, and `cyclical` falls
    along a cosine four times.
    """
    settings, progress = module.hparams, _Progress(module.trainer)
    rate, schedule = settings["learning_rate"], settings.get("schedule", "constant")
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    dtype = torch.bfloat16 if module.trainer.precision == "bf16-mixed" else torch.float32
    chosen = (
        MuonWithAdam(parameters, rate, dtype, settings.get("weight_decay", _WEIGHT_DECAY))
        if settings.get("optimiser") == "muon"
        else torch.optim.Adam(parameters, rate)
    )

    def factor(step: int) -> float:
        if schedule == "constant" or (done := progress.at(step)) is None:
            return 1.0
        if schedule == "exponential":
            return _FINAL_DECAY**done
        if schedule == "cyclical":
            return (1 + math.cos(math.pi * (done * _CYCLES % 1))) / 2
        warm_up = (step + 1) / (_WARM_UP * progress.steps + 1)
        if progress.timer is not None:
            warm_up = max(warm_up, done / _WARM_UP)
        return min(warm_up, (1 + math.cos(math.pi * done)) / 2)

    scheduler = torch.optim.lr_scheduler.LambdaLR(chosen, factor)
    return {"optimizer": chosen, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
