# For `validate` and `test`: generated forest plots, tree by tree.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
data:
  class_path: skelight.datamodules.GeneratedStands
  init_args:
    batch_size: 1
trainer:
  callbacks:
    - class_path: skelight.callbacks.TreeScores
