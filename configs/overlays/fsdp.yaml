# For a large paper/ensemble_seg: each member's weights and optimiser are divided among the devices.
trainer:
  strategy:
    class_path: skelight.training.sharding.ShardedStrategy
