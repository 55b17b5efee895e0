# The shipped weights: those of release 0.4.0, trained on with more crops. See `make curve-weights`.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
    cells: 2000
    learning_rate: 0.002
data:
  class_path: skelight.datamodules.GeneratedCurves
  init_args:
    train: 10400
    val: 4
    batch_size: 4
    repeats: {grass: 16, dicot: 6, legume: 4, rods: 3, furniture: 2, pipes: 2, leafy_herb: 1}
trainer:
  max_epochs: 1
  gradient_clip_val: 1.0
  callbacks:
    - class_path: skelight.callbacks.AxisError
    - class_path: skelight.callbacks.SizeErrors
    - class_path: skelight.callbacks.Topology
    - class_path: skelight.callbacks.ForkScore
