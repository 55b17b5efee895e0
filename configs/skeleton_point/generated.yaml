# The default method from scratch. `make medial-weights` trains the shipped weights with it.
model:
  class_path: skelight.lightning_modules.SkeletonPoint
data:
  class_path: skelight.datamodules.GeneratedSolids
  init_args:
    train: 7000
    augment: true
trainer:
  max_epochs: 8
  gradient_clip_val: 1.0
  callbacks:
    - class_path: skelight.callbacks.ChamferDistance
    - class_path: skelight.callbacks.F1Score
    - class_path: skelight.callbacks.ReconstructionError
    - class_path: skelight.callbacks.AxisOffset
