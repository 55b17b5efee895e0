# The second stage of `make human-weights`: a short fit with many scans that are not one person.
seed_everything: 1
model:
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    weights: human
    learning_rate: 0.0006
    settings: # fitted by benchmarks/human_calibration.py
      error_ratio: 2.0
      unseen_error_ratio: 0.65
data:
  class_path: skelight.datamodules.GeneratedBodies
  init_args:
    train: 12512
    non_humans: 0.2
    val: 6
trainer:
  max_epochs: 1
  gradient_clip_val: 5.0
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
