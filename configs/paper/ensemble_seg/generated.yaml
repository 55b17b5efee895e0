# The paper's ensemble of three Medium PointNets, on bare generated bodies that face forward.
model:
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    encoder: skelight.nets.ModifiedPointNet
    encoder_args:
      size: medium
    head: parts
    members: 3
    joints: limit_radius
    optimiser: adam
    learning_rate: 0.002
    schedule: exponential
data:
  class_path: skelight.datamodules.GeneratedBodies
  init_args:
    points: 1024
    plain: true
    face_forward: true
    augment: true
    train: 4000
    batch_size: 8
trainer:
  max_epochs: 18
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
