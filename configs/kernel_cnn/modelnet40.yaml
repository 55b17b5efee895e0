# The shipped classifier. It is sized for a GPU: a step has 384 clouds and their outliers.
model:
  class_path: skelight.lightning_modules.KernelCNN
  init_args:
    encoder: skelight.nets.ObjectEncoder
    graph: null
    learning_rate: 0.004
    weight_decay: 0.1
    copies: 6
data:
  class_path: skelight.datamodules.ModelNet40
  init_args:
    sampler: random
    batch_size: 64
    num_workers: 0
    val_share: 0.06
trainer:
  max_epochs: 150
  check_val_every_n_epoch: 150
  log_every_n_steps: 50
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
