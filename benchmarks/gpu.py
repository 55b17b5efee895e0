"""Training speed of each method on a GPU and on the CPU, and the time spent outside the step.

Each config trains with its own batch size and points, on a few shapes. The human method trains on
the tests' puppets, so its figure leaves out the cost of generating bodies.
"""

import argparse
import io
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import torch
from lightning.pytorch import Callback

from skelight.cli import main as skelight
from skelight.runtime.cores import cores

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.support import puppets

_SOLIDS = "--data.train=64 --data.val=1"
CONFIGS = {
    "skeleton_point/generated": _SOLIDS,
    "paper/skeleton_point/generated": f"{_SOLIDS} --model.spreading_share=0",
    "link_gae/generated": _SOLIDS,
    "kernel_cnn/generated": "--data.train=128 --data.val=1",
    "axis_field/generated": "--data.val=1",
    "ensemble_seg/dfaust": "--data.root=dfaust --data.models=models --data.copies=1000",
}
OPTIONS = (
    "--trainer.devices=1 --trainer.max_epochs=10000 --trainer.limit_val_batches=0 "
    "--trainer.enable_checkpointing=false --trainer.enable_progress_bar=false "
    "--trainer.callbacks+=__main__.Stopwatch"
)
WARM_UP_STEPS = 2


class Stopwatch(Callback):
    """Stops a fit `seconds` after its warm-up, and keeps its figures in `result`."""

    seconds, result = 0.0, ""

    def on_train_batch_start(self, trainer, module, batch, index):
        self.step_began = perf_counter()

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        if module.device.type == "cuda":
            torch.cuda.synchronize()
        now = perf_counter()
        if trainer.global_step <= WARM_UP_STEPS:
            self.began, self.shapes, self.in_steps = now, 0, 0.0
            return
        self.shapes += len(batch.shapes)
        self.in_steps += now - self.step_began
        spent = now - self.began
        trainer.should_stop = spent > self.seconds
        Stopwatch.result = f"{self.shapes / spent:.1f} | {100 * (1 - self.in_steps / spent):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", default=["cuda", "cpu"])
    parser.add_argument("--configs", nargs="+", default=list(CONFIGS), choices=CONFIGS)
    parser.add_argument("--seconds", type=float, default=2, help="of training, for each figure")
    parser.add_argument("--args", default="", help="more arguments for every fit")
    options = parser.parse_args()
    if "cuda" in options.devices:
        if not torch.cuda.is_available():
            sys.exit("There is no GPU here. --devices cpu times the CPU alone.")
        print(torch.cuda.get_device_name(), end=", ")
    print(f"{cores()} CPU cores, torch {torch.__version__}\n")
    print("| config | device | shapes per second | % outside the step |\n|---|---|---|---|")
    Stopwatch.seconds = options.seconds
    with TemporaryDirectory() as folder, chdir(folder):
        puppets.body_models(Path("models"))
        puppets.dfaust(Path("dfaust"))
        for device in options.devices:
            for config in options.configs:
                line = f"fit --config {config} {CONFIGS[config]} {OPTIONS} {options.args}"
                with redirect_stdout(io.StringIO()):
                    skelight([*line.split(), f"--trainer.accelerator={device}"])
                print(f"| {config} | {device} | {Stopwatch.result} |", flush=True)


if __name__ == "__main__":
    main()
