# Teaches the upright classifier of 0.4.0 any pose, floors, partial views and `unknown`, on a CPU.
model:
  class_path: skelight.lightning_modules.KernelCNN
  init_args:
    weights: runs/classifier-0.4.0.safetensors
    any_pose: true
    learning_rate: 0.002
    augmentation:
      resampled: 0.2
      mixed: 0.0
      one_sided: 0.33
      thinned: 0.04
      without_underside: 0.06
      floors: 0.05
      any_heading: 0.08
      any_axis: 0.36
      any_rotation: 0.08
      stretch: 0.2
data:
  class_path: skelight.datamodules.ModelNet40
  init_args:
    graph: geodesic
    sampler: random
    batch_size: 32
    val_share: 0.06
trainer:
  max_epochs: 15
  check_val_every_n_epoch: 15
  gradient_clip_val: 2.0
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
