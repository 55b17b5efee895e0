# Fine-tunes the shipped curve weights on your own scans, from their point labels alone.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
    up: null
    views: 2
    learning_rate: 0.002
    # A network that has learnt your labels needs no prior on what is stem.
    settings: {leaf_odds: 0, load_odds: 0, width_odds: 0, least_stem: 0}
data:
  class_path: skelight.datamodules.LabelledScans
  init_args:
    batch_size: 2
    shapes_per_epoch: 240
trainer:
  max_epochs: 5
  gradient_clip_val: 1.0
  callbacks:
    - class_path: skelight.callbacks.LeafLabels
