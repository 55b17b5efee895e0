# The shipped weights, from nothing: `make curve-weights`. The schedule follows the clock.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    encoder_args: {widths: [48, 80, 96, 96, 96, 96], depths: [1, 2, 2, 2, 1, 1]}
    width: 48
data:
  class_path: skelight.datamodules.GeneratedCurves
  init_args:
    train: 2120
    batch_size: 4
trainer:
  max_epochs: 40
  max_time: "00:01:17:00"
  limit_val_batches: 0
  gradient_clip_val: 1.0
  callbacks:
    - class_path: skelight.callbacks.AxisError
    - class_path: skelight.callbacks.SizeErrors
    - class_path: skelight.callbacks.Topology
    - class_path: skelight.callbacks.ForkScore
