# Scores the shipped human weights on AMASS's DanceDB subset.
model:
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    weights: human
data:
  class_path: skelight.datamodules.DanceDB
  init_args:
    test_share: 1.0
trainer:
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
