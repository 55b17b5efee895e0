# For a large paper/ensemble_seg: each member's weights and optimiser are divided among the devices.
trainer:
  strategy:
    class_path: lightning.pytorch.strategies.ModelParallelStrategy
    init_args:
      tensor_parallel_size: 1
      save_distributed_checkpoint: false  # one file, which extract can read
