# Your own classes, one subfolder each, starting from the shipped weights. Z is up.
model:
  class_path: skelight.lightning_modules.KernelCNN
  init_args:
    weights: classifier
    up: z
    learning_rate: 0.002
data:
  class_path: skelight.datamodules.Folder
  init_args:
    root: data/scans
    points: 1024
    sampler: random
    graph: geodesic
    batch_size: 16
trainer:
  max_epochs: 30
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
    - class_path: skelight.callbacks.Previews
      init_args:
        up: z
