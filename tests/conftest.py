import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from filelock import FileLock
from hypothesis import settings

from skelight.cli import main
from skelight.synthetic.people.body_bank import make_body_bank
from tests.support.methods import skip_pictures

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)  # the tests run in parallel


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="let the tests see this machine's GPUs")


def pytest_configure(config):
    config.addinivalue_line("markers", "pictures: its training commands draw their pictures")
    if not config.getoption("gpu"):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def trains(line):
    return line.startswith(("fit ", "validate ", "test ", "predict "))


def on_the_cpu(line):
    """A command line's words. Training is exact only on a CPU, so it runs there unless told."""
    return line.split() + ["--trainer.accelerator=cpu"] * (
        trains(line) and "accelerator" not in line
    )


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep caches out of the home folder, and W&B off the network."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CACHE_HOME", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
            patch.setenv(name, str(home))
        patch.setenv("WANDB_MODE", "offline")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        patch.setenv("WANDB__DISABLE_STATS", "true")
        patch.setenv("WANDB__DISABLE_META", "true")
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session")
def body_bank(tmp_path_factory):
    """Generated bodies. Anny builds its cache on first use, so the workers take turns."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    os.environ.setdefault("ANNY_CACHE_DIR", str(shared / "anny"))
    with FileLock(shared / "anny.lock"):
        return make_body_bank(np.random.default_rng(77), 24)


@pytest.fixture
def cli(tmp_path, monkeypatch, request):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line):
        if trains(line) and not request.node.get_closest_marker("pictures"):
            skip_pictures(monkeypatch)
        main(on_the_cpu(line))

    return run


@pytest.fixture
def shell(tmp_path):
    """Runs the installed command in a process of its own, and returns what it printed."""

    def run(line, status=0):
        command = [Path(sys.executable).with_name("skelight"), *on_the_cpu(line)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def pytest_collection_finish():
    """The libraries' millions of objects would slow every search for garbage."""
    gc.freeze()


def pytest_sessionfinish():
    gc.unfreeze()  # or Triton reports leaks at exit
