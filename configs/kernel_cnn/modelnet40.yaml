# The shipped classifier from scratch. It wants a GPU, and `overlays/bf16`.
model:
  class_path: skelight.lightning_modules.KernelCNN
  init_args:
    graph: null
    learning_rate: 0.004
    weight_decay: 0.1
    copies: 3
data:
  class_path: skelight.datamodules.ModelNet40
  init_args:
    sampler: random
    batch_size: 128
    num_workers: 0
    val_share: 0.06
trainer:
  max_epochs: 200
  check_val_every_n_epoch: 200
  gradient_clip_val: 2.0
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
