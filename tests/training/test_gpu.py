"""`make test-gpu`. Without `--gpu`, the tests see no GPU and these are skipped."""

from pathlib import Path

import numpy as np
import pytest
import torch
from lightning.pytorch import Callback
from scipy.spatial import KDTree

import skelight
from skelight.weights import load_weights
from tests.support import puppets
from tests.support.known import SAPLING, box, logged, tubes
from tests.support.methods import METHODS, PAPER_POINTS, PUPPET_BODIES

FITS = METHODS | {"EnsembleSeg": PUPPET_BODIES, "paper": PAPER_POINTS}
SOURCES = {
    "curve": lambda: tubes(*SAPLING),
    "medial": lambda: box([1, 0.5, 0.1]),
    "human": lambda: puppets.puppet()[0],
}
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs --gpu and a GPU")


class ChecksTheLoader(Callback):
    def on_train_batch_start(self, trainer, module, batch, index):
        loader = trainer.train_dataloader
        assert batch.points.is_cuda and loader.pin_memory and loader.num_workers > 0


@pytest.mark.parametrize("name", FITS)
def test_a_method_trains_on_a_gpu_and_scores_there_as_on_the_cpu(cli, name):
    puppets.body_models(Path("models"))
    puppets.dfaust(Path("dfaust"))
    check = "--trainer.callbacks+=tests.training.test_gpu.ChecksTheLoader"
    gpu, last = "--trainer.accelerator=cuda --trainer.devices=1", "runs/fit/checkpoints/last.ckpt"
    cli(f"fit {FITS[name]} {gpu} {check} --config overlays/bf16 --name fit")
    cli(f"validate --ckpt_path {last} --trainer.accelerator=cpu --name cpu")
    # Other rounding breaks ties between neighbours and samples in other ways.
    on_gpu, on_cpu = (logged(f"runs/{run}", "val/loss") for run in ("fit", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, rel=0.05)
    assert {tensor.device.type for tensor in load_weights(last).model.parameters()} == {"cpu"}


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


@pytest.mark.parametrize("kind", SOURCES)
def test_extract_gives_the_cpus_skeleton(kind):
    source, before = SOURCES[kind](), allocations()
    on_gpu = skelight.extract(source, kind, device="cuda")
    assert allocations() > before
    on_cpu = skelight.extract(source, kind)
    assert len(on_gpu.nodes) == pytest.approx(len(on_cpu.nodes), rel=0.05)
    distances, _ = KDTree(on_cpu.nodes).query(on_gpu.nodes)
    assert np.median(distances) < 0.01 * np.ptp(on_cpu.nodes, axis=0).max()


def test_classify_gives_the_cpus_probabilities():
    source, before = puppets.puppet()[0], allocations()
    on_gpu = dict(skelight.classify(source, device="cuda"))
    assert allocations() > before
    assert on_gpu == pytest.approx(dict(skelight.classify(source)), abs=0.02)
