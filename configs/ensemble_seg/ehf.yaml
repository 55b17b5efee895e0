# Scores the shipped human weights on EHF.
model:
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    weights: human
data:
  class_path: skelight.datamodules.EHF
trainer:
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
