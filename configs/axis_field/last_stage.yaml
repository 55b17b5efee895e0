# The shipped weights' last stage: `make curve-weights`. The schedule follows the clock.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
    cells: 2200
    learning_rate: 0.0025
data:
  class_path: skelight.datamodules.GeneratedCurves
  init_args:
    train: 1160
    val: 1
    batch_size: 4
    repeats: {grass: 18, dicot: 5, rosette: 4, legume: 5, tree: 3, vessels: 2, pipes: 2, stenosis: 2}
trainer:
  max_epochs: 40
  max_time: "00:00:44:00"
  limit_val_batches: 0
  gradient_clip_val: 1.0
  callbacks:
    - class_path: skelight.callbacks.AxisError
    - class_path: skelight.callbacks.SizeErrors
    - class_path: skelight.callbacks.Topology
    - class_path: skelight.callbacks.ForkScore
