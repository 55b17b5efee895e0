# Graph-SENet's point network as published.
model:
  class_path: skelight.lightning_modules.SkeletonPoint
  init_args:
    encoder: skelight.nets.DynamicGraphEncoder
    head: convex
    head_args: {norm: instance, sharpness: 4.0, sinkhorn_steps: 3}
    links: none
    fit_steps: 0
    optimiser: adam
    learning_rate: 0.001
    schedule: constant
data:
  class_path: skelight.datamodules.GeneratedSolids
  init_args:
    sampler: random
trainer:
  max_epochs: 70
  callbacks:
    - class_path: skelight.callbacks.ChamferDistance
    - class_path: skelight.callbacks.F1Score
    - class_path: skelight.callbacks.ReconstructionError
    - class_path: skelight.callbacks.AxisOffset
