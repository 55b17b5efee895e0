# For `validate` and `test`: the shipped weights on real crop plants, leaf by leaf.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
    up: null
data:
  class_path: skelight.datamodules.Crops
trainer:
  callbacks:
    - class_path: skelight.callbacks.PlantScores
    - class_path: skelight.callbacks.LeafTracking
    - class_path: skelight.callbacks.HeadingInvariance
