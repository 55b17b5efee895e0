# The shipped weights: `test` scores them, and `fit` adapts them to this data with no labels.
monitor: val/reconstruction
model:
  class_path: skelight.lightning_modules.SkeletonPoint
  init_args:
    weights: medial
    learning_rate: 0.0002
data:
  class_path: skelight.datamodules.Folder
  init_args:
    root: data/scans
    augment: true
trainer:
  max_epochs: 2
  gradient_clip_val: 1.0
  callbacks:
    - class_path: skelight.callbacks.ChamferDistance
    - class_path: skelight.callbacks.F1Score
    - class_path: skelight.callbacks.ReconstructionError
    - class_path: skelight.callbacks.AxisOffset
