# Graph-SENet's link prediction as published. It sits on the shipped weights unless given
# --model.weights=FILE.
model:
  class_path: skelight.lightning_modules.LinkGAE
  init_args:
    prune: true
    triangles: false
    fit_steps: 0
data:
  class_path: skelight.datamodules.GeneratedSolids
  init_args:
    sampler: random
trainer:
  max_epochs: 30
  callbacks:
    - class_path: skelight.callbacks.ChamferDistance
    - class_path: skelight.callbacks.F1Score
    - class_path: skelight.callbacks.ReconstructionError
    - class_path: skelight.callbacks.AxisOffset
