# The recipe of the shipped weights, for a GPU with seven cores beside it: `make human-weights`.
model:
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    encoder_args:
      width: 192
      depth: 8
    views: 4
    learning_rate: 0.004
data:
  class_path: skelight.datamodules.GeneratedBodies
  init_args:
    train: 1000000
    batch_size: 48
    val: 12
    conditions: [clean, dressed, depth]
trainer:
  max_epochs: 1
  max_time: "00:00:08:00"
  gradient_clip_val: 5.0
  callbacks:
    - class_path: skelight.callbacks.PartScores
    - class_path: skelight.callbacks.JointError
