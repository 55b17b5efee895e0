# For `validate` and `test`: the shipped weights' wood and leaf labels on real plants.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
    up: "y"
data:
  class_path: skelight.datamodules.SoybeanMVS
  init_args:
    leaves: true
    points: null
trainer:
  callbacks:
    - class_path: skelight.callbacks.LeafLabels
