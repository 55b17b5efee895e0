# Scores the shipped human weights on Kids, given a label file.
model:
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    weights: human
data:
  class_path: skelight.datamodules.Kids
  init_args:
    test_share: 1.0
trainer:
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
