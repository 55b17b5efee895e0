# The paper's best: seven Medium PointNets on its 2,104 bodies, split by frame.
model:
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    encoder: skelight.nets.ModifiedPointNet
    encoder_args:
      size: medium
    head: parts
    members: 7
    joints: limit_radius
    optimiser: adam
    learning_rate: 0.001
    schedule: exponential
data:
  class_path: skelight.datamodules.BodyMix
  init_args:
    points: 1024
    split_by: frame
    face_forward: true
    augment: true
    copies: 10
trainer:
  max_epochs: 1000
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
