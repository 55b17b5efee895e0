# The default classifier from scratch. The shipped one is from `modelnet40_any_pose` instead.
model:
  class_path: skelight.lightning_modules.KernelCNN
data:
  class_path: skelight.datamodules.ModelNet40
  init_args:
    graph: geodesic
    sampler: random
    batch_size: 32
    val_share: 0.06
trainer:
  max_epochs: 110
  check_val_every_n_epoch: 5
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
