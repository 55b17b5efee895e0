# The shipped classifier from scratch. It wants a GPU, and `overlays/bf16`.
model:
  class_path: skelight.lightning_modules.KernelCNN
  init_args:
    graph: null
    learning_rate: 0.005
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
  max_epochs: 100
  check_val_every_n_epoch: 10
  gradient_clip_val: 2.0
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
