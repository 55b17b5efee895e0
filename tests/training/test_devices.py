"""Several processes, and runs that break."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from lightning.pytorch import Callback

from skelight import Skeleton, callbacks
from skelight.kinds import identify
from skelight.training.predictions import load_predictions
from skelight.weights import load_weights
from tests.support.known import capsule, state, table
from tests.support.methods import METHODS, PAPER_BODIES, TINY

TWO = "--trainer.accelerator=cpu --trainer.devices=2"
ONE = "--trainer.strategy=auto --trainer.devices=1 --trainer.precision=32-true"
KEEP = "--trainer.callbacks+=tests.support.as_a_rank.KeepWeights"


def scores(run):
    return {k: float(v) for k, v in table(f"runs/{run}/metrics.csv")[-1].items() if "/" in k}


def last(run):
    return f"runs/{run}/checkpoints/last.ckpt"


def scored_again(run):
    """The scores of a `predict`, from its files and its config's metrics."""
    config = yaml.safe_load(Path(f"runs/{run}/config.yaml").read_text())
    answers, figures = load_predictions(f"runs/{run}"), {}
    for entry in config["trainer"]["callbacks"]:
        if kind := getattr(callbacks, entry["class_path"].rpartition(".")[2], None):
            metric = kind(**entry.get("init_args", {}))
            figures |= metric.pooled([metric.row(answer) for answer in answers])
    return {f"test/{name}": value for name, value in figures.items()}


def test_every_module_on_two_processes_is_as_on_one(cli, body_bank):
    """One launch does all, since starting processes takes longer than the work.

    The fits are in mixed precision, which scoring must not notice.
    """
    ddp, fsdp = (
        f"--config overlays/{name} {TWO} --data.cache_dir=cache" for name in ("ddp", "fsdp")
    )
    lines = [f"fit {PAPER_BODIES} {ddp} --name whole", f"fit {PAPER_BODIES} {fsdp} --name sharded"]
    lines.append(f"predict --ckpt_path {last('sharded')} --name sharded-predict")
    for name, options in METHODS.items():
        lines.append(f"fit {options} {ddp} --config overlays/bf16 {KEEP} --name {name}")
        lines += [f"{c} --ckpt_path {last(name)} --name {name}-{c}" for c in ("test", "predict")]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    script = Path(__file__).parents[1] / "support/as_a_rank.py"
    subprocess.run(
        [*torchrun, *meeting, script, *lines],
        check=True,
        timeout=500,
        env=os.environ | {"PYTHONPATH": str(script.parents[2])},
    )

    for log, least in (("caches", 10), ("predictions", 25)):
        written = Path(log).read_text().splitlines()
        assert len(set(written)) == len(written) >= least
    assert len(table("runs/KernelCNN-predict/predictions.csv")) == 5
    for name, options in METHODS.items():
        first, second = (torch.load(f"runs/{name}/rank{rank}.pt") for rank in (0, 1))
        assert all(torch.equal(first[key], second[key]) for key in first)
        cli(f"test --ckpt_path {last(name)} {options} {ONE} --name {name}-one")
        rows = table(f"runs/{name}-test/shapes.csv")
        assert len(rows) == 5 and rows == table(f"runs/{name}-one/shapes.csv")
        assert scores(f"{name}-test") == pytest.approx(scores(f"{name}-one"))
        from_files = scored_again(f"{name}-predict")
        of_the_module = ("loss", "link_f1")
        logged = {
            k: v for k, v in scores(f"{name}-test").items() if k.split("/")[1] not in of_the_module
        }
        assert from_files == pytest.approx(logged, rel=1e-4, abs=1e-6)
        provenance = json.loads(Path(f"runs/{name}-predict/provenance.json").read_text())
        assert provenance["weights"] == identify(Path(last(name)))
    whole, sharded = (load_weights(last(run)).model for run in ("whole", "sharded"))
    torch.testing.assert_close(dict(sharded.named_parameters()), dict(whole.named_parameters()))


OWN_ENCODER = """
import torch

class Mine(torch.nn.Sequential):
    def __init__(self, width):
        super().__init__(torch.nn.Linear(3, width), torch.nn.Tanh())
        self.out_channels = width
"""


def test_a_users_encoder_trains_quietly_on_processes_that_lightning_starts(shell, cli, tmp_path):
    Path("my_net.py").write_text(OWN_ENCODER)
    Path("callbacks.py").write_text("raise RuntimeError('this is the user\\'s own file')")
    encoder = '--model.encoder=my_net.Mine --model.encoder_args={"width":12}'
    printed = shell(f"fit {TINY} {encoder} --config overlays/ddp {TWO}")
    (run,) = (tmp_path / "runs").iterdir()
    assert len(table(run / "shapes.csv")) == 4 and (run / "previews.png").exists()
    assert not re.search("Tip|nanobind|eprecat|arning|TPU", printed), printed
    assert printed.count("val/loss") == printed.count(f"The run is in runs/{run.name}") == 1

    np.save("rod.npy", capsule(0.2, 0.8)[0])
    command = f"extract rod.npy --weights {run}/checkpoints/last.ckpt"
    with pytest.raises(SystemExit, match=r"--encoder my_net\.Mine"):
        cli(command)
    cli(f"{command} --encoder my_net.Mine")
    assert len(Skeleton.load("skeletons/rod.json").nodes) == 8


def test_a_killed_fit_resumes_to_the_same_weights(cli):
    options = f"{TINY} --data.augment=true --trainer.max_epochs=20 --trainer.accelerator=cpu"
    command = [sys.executable, "-m", "skelight", "fit", *options.split(), "--name=killed"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not Path(last("killed")).exists() and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        process.kill()
    assert torch.load(last("killed"), weights_only=True)["epoch"] < 19
    cli(f"fit --ckpt_path {last('killed')}")
    cli(f"fit {options} --name whole")
    torch.testing.assert_close(state("killed"), state("whole"), rtol=0, atol=0)


def test_a_checkpoint_that_is_cut_short_does_not_replace_the_last(cli, monkeypatch):
    cli(f"fit {TINY} --name a")
    before = Path(last("a")).read_bytes()

    def dying(contents, file):
        file.write(b"half")
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(torch, "save", dying)
    with pytest.raises(SystemExit, match="No space left"):
        cli(f"fit --ckpt_path {last('a')} --trainer.max_epochs=2")
    assert Path(last("a")).read_bytes() == before


class Poison(Callback):
    def __init__(self, step: int):
        self.step = step

    def on_before_optimizer_step(self, trainer, module, optimiser):
        if trainer.global_step == self.step:
            next(module.parameters()).grad.fill_(torch.nan)


@pytest.mark.parametrize(("step", "every"), [(2, 1), (3, 1), (3, 9)])
def test_a_fit_that_diverges_keeps_its_last_good_checkpoint(cli, step, every):
    """An epoch has two steps. After its last, no loss shows the damage before the checkpoint."""
    poison = (
        f"--trainer.callbacks+=tests.training.test_devices.Poison --trainer.callbacks.step={step}"
    )
    length = f"--trainer.max_epochs=3 --trainer.check_val_every_n_epoch={every}"
    with pytest.raises(SystemExit, match="not finite"):
        cli(f"fit {TINY} {poison} {length} --name a")
    assert all(tensor.isfinite().all() for tensor in state("a").values())
