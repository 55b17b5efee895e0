"""Learning-rate schedules, against their closed forms."""

import numpy as np
import pytest
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Timer
from skelight.lightning_modules import optimisers


class Rates(LightningModule):
    def __init__(self, learning_rate, schedule):
        super().__init__()
        self.save_hyperparameters()
        self.weight, self.rates = torch.nn.Parameter(torch.zeros(1)), []

    def training_step(self, batch):
        self.rates.append(self.optimizers().param_groups[0]["lr"])
        return self.weight.sum()

    def configure_optimizers(self):
        return optimisers.configure(self)


def fitted(module, **limits):
    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
    Trainer(accelerator="cpu", **quiet, **limits).fit(module, range(100))
    return np.array(module.rates)


def test_a_cosine_warms_up_and_falls_to_zero_with_the_steps():
    rates = fitted(Rates(1.0, "cosine"), max_epochs=1)
    assert rates[:3] == pytest.approx([0.25, 0.5, 0.75])
    assert rates[3:] == pytest.approx((1 + np.cos(np.pi * np.arange(3, 100) / 100)) / 2)


@pytest.mark.parametrize("epochs", [1000, -1])
def test_a_fit_that_stops_by_the_clock_ends_annealed(monkeypatch, epochs):
    """Starting up takes 30 s of the 130, and each further step 1 s."""
    module = Rates(1.0, "cosine")
    monkeypatch.setattr(Timer, "time_elapsed", lambda *_: 29 + len(module.rates))
    rates = fitted(module, max_epochs=epochs, max_time={"seconds": 130})
    assert rates[1] < 0.01 and rates[2] == pytest.approx(1 / 3)
    assert rates[5:] == pytest.approx((1 + np.cos(np.pi * np.arange(4, 100) / 100)) / 2)
