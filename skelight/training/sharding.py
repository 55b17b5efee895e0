"""The strategy of overlays/fsdp."""

from lightning.pytorch.strategies import ModelParallelStrategy


class ShardedStrategy(ModelParallelStrategy):
    """FSDP2 over all devices. Unlike Lightning's `FSDPStrategy`, it also runs on CPUs."""

    def __init__(self) -> None:
        # A checkpoint is one file, which `extract` can read.
        super().__init__(tensor_parallel_size=1, save_distributed_checkpoint=False)

    def setup_environment(self) -> None:
        self._data_parallel_size = self.num_nodes * self.num_processes
        super().setup_environment()
