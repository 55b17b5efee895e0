# The default classifier, on the families of generated solids.
model:
  class_path: skelight.lightning_modules.KernelCNN
data:
  class_path: skelight.datamodules.GeneratedSolids
  init_args:
    points: 1024
    sampler: random
    graph: geodesic
    batch_size: 32
trainer:
  max_epochs: 20
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
