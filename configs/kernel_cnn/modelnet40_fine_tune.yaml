# Teaches the upright classifier of 0.4.0 any pose, floors, partial views and `unknown`, on a CPU.
model:
  class_path: skelight.lightning_modules.KernelCNN
  init_args:
    graph: null
    weights: runs/classifier-0.4.0.safetensors
    any_pose: true
    learning_rate: 0.0015
    augmentation:
      resampled: 0.0
      mixed: 0.0
      one_sided: 0.24
      thinned: 0.05
      floors: 0.07
      any_heading: 0.06
      any_axis: 0.3
      any_rotation: 0.05
      slanted: 0.25
data:
  class_path: skelight.datamodules.ModelNet40
  init_args:
    sampler: random
    batch_size: 32
    num_workers: 0
    val_share: 0.06
trainer:
  max_epochs: 7
  check_val_every_n_epoch: 7
  gradient_clip_val: 2.0
  callbacks:
    - class_path: skelight.callbacks.ClassAccuracy
