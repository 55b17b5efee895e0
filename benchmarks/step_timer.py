"""Prints how long a fit's last epoch took, loading included and checkpoints not."""

from time import perf_counter

from lightning.pytorch import Callback


class StepTimer(Callback):
    def on_train_epoch_start(self, *_):
        self.start = perf_counter()

    def on_train_batch_end(self, *_):
        self.seconds = perf_counter() - self.start

    def on_train_end(self, *_):
        print(f"Last epoch: {self.seconds}")
