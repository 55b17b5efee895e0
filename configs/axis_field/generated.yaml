# The curve method from scratch. The shipped weights began so, with the generator of release 0.4.0.
model:
  class_path: skelight.lightning_modules.AxisField
data:
  class_path: skelight.datamodules.GeneratedCurves
  init_args:
    batch_size: 6
trainer:
  max_epochs: 28
  gradient_clip_val: 1.0
  callbacks:
    - class_path: skelight.callbacks.AxisError
    - class_path: skelight.callbacks.SizeErrors
    - class_path: skelight.callbacks.Topology
    - class_path: skelight.callbacks.ForkScore
