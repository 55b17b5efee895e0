# Learned links between the shipped weights' nodes, with triangles and the fit.
model:
  class_path: skelight.lightning_modules.LinkGAE
  init_args:
    weights: medial
data:
  class_path: skelight.datamodules.ShapeNet
  init_args:
    root: data/shapenet
    augment: true
trainer:
  max_epochs: 3
  callbacks:
    - class_path: skelight.callbacks.ChamferDistance
    - class_path: skelight.callbacks.F1Score
    - class_path: skelight.callbacks.ReconstructionError
    - class_path: skelight.callbacks.AxisOffset
