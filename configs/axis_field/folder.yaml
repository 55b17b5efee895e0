# Fine-tunes the shipped curve weights on your own scans, from their point labels alone.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
    up: null
    views: 2
    learning_rate: 0.002
data:
  class_path: skelight.datamodules.LabelledScans
  init_args:
    batch_size: 2
    shapes_per_epoch: 96
trainer:
  max_epochs: 6
  gradient_clip_val: 1.0
  callbacks:
    - class_path: skelight.callbacks.LeafLabels
