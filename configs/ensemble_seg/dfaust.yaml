# The shipped human weights on DFaust: `test` scores them, and `fit` adapts them.
model:
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    weights: human
    learning_rate: 0.0005
data:
  class_path: skelight.datamodules.DFaust
monitor: val/mpjpe_mm
trainer:
  max_epochs: 10
  gradient_clip_val: 5.0
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
