# Adds any pose, floors, one-sided views and `unknown` to the upright classifier of 0.4.0.
model:
  class_path: skelight.lightning_modules.KernelCNN
  init_args:
    weights: runs/classifier-0.4.0.safetensors
    any_pose: true
    smoothing: 0.05
    learning_rate: 0.008
    weight_decay: 0.3
    augmentation:
      outliers: 0.13
      resampled: 0.0
      mixed: 0.0
      one_sided: 0.36
      thinned: 0.03
      without_underside: 0.03
      floors: 0.07
      any_heading: 0.08
      any_axis: 0.52
      any_rotation: 0.03
      slanted: 0.1
      stretch: 0.2
data:
  class_path: skelight.datamodules.ModelNet40
  init_args:
    graph: geodesic
    sampler: random
    batch_size: 48
    val_share: 0.06
trainer:
  max_epochs: 1
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
