"""What each process runs under torchrun: the command lines given, with notes on what it did."""

import sys
from pathlib import Path

import pytest
import torch
from lightning.pytorch import Callback
from skelight.datamodules import cache

from skelight import Skeleton
from skelight.cli import main
from tests.support.methods import skip_pictures


class KeepWeights(Callback):
    def on_train_end(self, trainer, module):
        torch.save(
            dict(module.named_parameters()), f"{trainer.log_dir}/rank{trainer.global_rank}.pt"
        )


def noting(save, log):
    def noted(thing, path, *rest):
        with Path(log).open("a") as file:
            file.write(f"{path}\n")
        save(thing, path, *rest)

    return noted


if __name__ == "__main__":
    cache.save, Skeleton.save = noting(cache.save, "caches"), noting(Skeleton.save, "predictions")
    skip_pictures(pytest.MonkeyPatch())
    for line in sys.argv[1:]:
        main(line.split())
