# For `test`: real forest plots with a list of stems, tree by tree.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
data:
  class_path: skelight.datamodules.FieldPlots
  init_args:
    batch_size: 1
trainer:
  callbacks:
    - class_path: skelight.callbacks.TreeScores
