"""A training step reads no tensor back from its device, which would make a GPU wait.

The steps run on the device `meta`, whose tensors have a shape but no values. So `.item()`,
`.cpu()` and `if tensor:` raise there. `nonzero` and indexing by a mask are counted, since the
host must wait for the size of their results.
"""

from pathlib import Path

import pytest
import torch
from lightning.pytorch import Callback
from torch.fx.experimental import _config
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.support import miniatures
from tests.support.methods import METHODS, PAPER_BODIES, PAPER_POINTS

# Launching an operation takes about 10 microseconds, however little it computes.
MOST_OPERATIONS = 4000
FITS = METHODS | {
    "unlabelled": "--config skeleton_point/folder --config overlays/smoke --data.root=scans",
    "paper-points": PAPER_POINTS,
    "paper-bodies": PAPER_BODIES,
}
# It lists the points of each patch by `nonzero`, in place of a dense tensor.
MOST_WAITS = {"EnsembleSeg": 4}


class Finished(Exception):
    pass


def is_mask(index):
    return index is not None and index.is_meta and index.dtype == torch.bool


class Operations(TorchDispatchMode):
    count = waits = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.waits += function is torch.ops.aten.nonzero.default and result.is_meta
        self.waits += function is torch.ops.aten.index.Tensor and any(map(is_mask, args[1]))
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.is_meta:
                assert tensor.dtype != torch.float64, f"{function} makes what Apple's GPUs lack"
                self.count += 1
        return result


class StepOnMeta(Callback):
    def on_train_batch_start(self, trainer, module, batch, index):
        module, batch = module.to("meta"), batch.to(torch.device("meta"))
        with _config.patch(meta_nonzero_assume_all_nonzero=True), Operations() as forward:
            loss = module.losses(batch)["loss"]
        loss.backward()
        raise Finished(forward)

    def on_exception(self, trainer, module, exception):
        module.to_empty(device="cpu")


@pytest.mark.parametrize("name", FITS)
def test_a_training_step_stays_on_its_device(cli, body_bank, monkeypatch, name):
    miniatures.folder(Path("scans"))
    autocast = torch.autocast
    monkeypatch.setattr(torch, "autocast", lambda _, **options: autocast("cpu", **options))
    with pytest.raises(Finished) as finished:
        cli(f"fit {FITS[name]} --trainer.callbacks+=tests.training.test_host_transfers.StepOnMeta")
    (forward,) = finished.value.args
    assert 0 < forward.count < MOST_OPERATIONS
    assert forward.waits <= MOST_WAITS.get(name, 0)
