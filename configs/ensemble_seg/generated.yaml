# The human method from scratch. It is the first stage of `make human-weights`.
model:
  class_path: skelight.lightning_modules.EnsembleSeg
data:
  class_path: skelight.datamodules.GeneratedBodies
trainer:
  max_epochs: 21
  gradient_clip_val: 5.0
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
