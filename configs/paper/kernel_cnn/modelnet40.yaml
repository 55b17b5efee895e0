# The paper's CNN on Eq. 8 between ten Fluid Communities of the Alpha complex.
model:
  class_path: skelight.lightning_modules.KernelCNN
  init_args:
    encoder: null
    graph: alpha
    smoothing: 0.0
    optimiser: adam
    learning_rate: 0.001
    schedule: constant
data:
  class_path: skelight.datamodules.ModelNet40
  init_args:
    graph: alpha
    sampler: random
    batch_size: 32
    val_share: 0.06
trainer:
  max_epochs: 20
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
