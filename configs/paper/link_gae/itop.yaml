# Graph-SENet's link prediction as published. Give the point network as --model.weights=FILE.
model:
  class_path: skelight.lightning_modules.LinkGAE
  init_args:
    weights: runs/skeleton_point/checkpoints/best.ckpt
    prune: true
    triangles: false
    fit_steps: 0
data:
  class_path: skelight.datamodules.ITOP
  init_args:
    root: data/itop
    sampler: random
    stride: 3
trainer:
  max_epochs: 30
  callbacks:
    - class_path: skelight.callbacks.ChamferDistance
    - class_path: skelight.callbacks.F1Score
    - class_path: skelight.callbacks.ReconstructionError
    - class_path: skelight.callbacks.AxisOffset
