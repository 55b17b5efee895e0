"""No training step reads a tensor back from its device, which would make a GPU wait.

The steps run on the device `meta`, whose tensors have a shape but no values. So `.item()`,
`.cpu()`, `if tensor:` and indexing by a mask all raise there.
"""

import pytest
import torch
from lightning.pytorch import Callback
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.support.methods import METHODS, PAPER_BODIES, PAPER_POINTS

# Launching an operation takes about 10 microseconds, however little it computes.
MOST_OPERATIONS = 4000
FITS = METHODS | {
    "paper-points": PAPER_POINTS,
    "paper-bodies": PAPER_BODIES,
}
READ_BACK = ("LinkGAE", "AxisField", "EnsembleSeg")


class Finished(Exception):
    pass


class Operations(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.is_meta:
                assert tensor.dtype != torch.float64, f"{function} makes what Apple's GPUs lack"
                self.count += 1
        return result


class StepOnMeta(Callback):
    def on_train_batch_start(self, trainer, module, batch, index):
        module, batch = module.to("meta"), batch.to(torch.device("meta"))
        with Operations() as forward:
            loss = module.losses(batch)["loss"]
        loss.backward()
        raise Finished(forward.count)

    def on_exception(self, trainer, module, exception):
        module.to_empty(device="cpu")


def case(name):
    waits = pytest.mark.xfail(name in READ_BACK, reason="its step reads tensors back")
    return pytest.param(name, marks=waits)


@pytest.mark.parametrize("name", [case(name) for name in FITS])
def test_a_training_step_stays_on_its_device(cli, stock, monkeypatch, name):
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda _, **options: autocast("cpu", **options))
    with pytest.raises(Finished) as finished:
        cli(f"fit {FITS[name]} --trainer.callbacks+=tests.training.test_host_transfers.StepOnMeta")
    assert 0 < finished.value.args[0] < MOST_OPERATIONS
