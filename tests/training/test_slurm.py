"""A job under a mock SLURM, whose `scontrol` only notes its arguments."""

import os
import signal
from pathlib import Path

import pytest
import torch
from lightning.pytorch import Callback

from tests.support.known import logged, state
from tests.support.methods import TINY

FIT = f"fit {TINY} --trainer.max_epochs=3"


class Requeued(Exception):
    pass


class TimeLimit(Callback):
    """What SLURM does to the first try of job 7: a warning signal, and then its end."""

    def __init__(self, step: int = 3):
        self.step = step

    def on_train_batch_start(self, trainer, module, batch, index):
        is_first_try = os.environ["SLURM_JOB_ID"] == "7" and "SLURM_RESTART_COUNT" not in os.environ
        if is_first_try and trainer.global_step == self.step:
            signal.raise_signal(signal.SIGUSR1)
            raise Requeued


@pytest.fixture
def interrupted(cli, monkeypatch, tmp_path):
    """Runs job 7 up to its time limit, and returns its command line and its folder."""
    (scontrol := tmp_path / "scontrol").write_text('#!/bin/sh\necho "$@" >> requests\n')
    scontrol.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for key, value in {"JOB_ID": 7, "NTASKS": 1, "PROCID": 0, "LOCALID": 0, "NODEID": 0}.items():
        monkeypatch.setenv(f"SLURM_{key}", str(value))

    def run(options):
        job = f"{FIT} --trainer.callbacks+=tests.training.test_slurm.TimeLimit {options}"
        with pytest.raises(Requeued):
            cli(job)
        (folder,) = Path("runs").iterdir()
        assert Path("requests").read_text() == "requeue 7\n"
        return job, folder

    return run


def test_a_requeued_job_resumes_its_own_run_and_no_other_sees_it(cli, monkeypatch, interrupted):
    job, _ = interrupted("--name a")
    monkeypatch.setenv("SLURM_JOB_ID", "8")
    cli(f"{FIT} --name other")
    assert len(logged("runs/other", "train/loss")) == 6
    with pytest.raises(SystemExit, match="exists"):
        cli(job)

    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    cli(job)
    assert logged("runs/a", "val/loss") == logged("runs/other", "val/loss")
    torch.testing.assert_close(state("a"), state("other"), rtol=0, atol=0)


def test_an_unnamed_job_that_finished_no_epoch_keeps_its_steps(cli, monkeypatch, interrupted):
    job, folder = interrupted("--trainer.callbacks.step=1")
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    cli(job)
    assert list(Path("runs").iterdir()) == [folder]
    losses = logged(folder, "train/loss")
    assert losses.count(losses[0]) == 1 and len(logged(folder, "val/loss")) == 3
