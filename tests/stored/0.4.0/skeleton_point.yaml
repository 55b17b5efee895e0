# lightning.pytorch==2.6.6
seed_everything: 0
trainer:
  accelerator: auto
  strategy: auto
  devices: auto
  num_nodes: 1
  precision: null
  logger: null
  callbacks:
  - class_path: skelight.callbacks.ChamferDistance
  - class_path: skelight.callbacks.F1Score
    init_args:
      within: 0.05
  - class_path: skelight.callbacks.ReconstructionError
    init_args:
      step: 0.015
  - class_path: skelight.callbacks.AxisOffset
  fast_dev_run: false
  max_epochs: 2
  min_epochs: null
  max_steps: -1
  min_steps: null
  max_time: null
  limit_train_batches: null
  limit_val_batches: null
  limit_test_batches: null
  limit_predict_batches: null
  overfit_batches: 0.0
  val_check_interval: null
  check_val_every_n_epoch: 1
  num_sanity_val_steps: 0
  log_every_n_steps: 1
  enable_checkpointing: null
  enable_progress_bar: null
  enable_model_summary: null
  accumulate_grad_batches: 1
  gradient_clip_val: 1.0
  gradient_clip_algorithm: null
  deterministic: null
  benchmark: null
  inference_mode: true
  use_distributed_sampler: true
  profiler: null
  detect_anomaly: false
  barebones: false
  plugins: null
  sync_batchnorm: false
  reload_dataloaders_every_n_epochs: 0
  default_root_dir: runs
  enable_autolog_hparams: true
  model_registry: null
model:
  class_path: skelight.lightning_modules.SkeletonPoint
  init_args:
    encoder: skelight.nets.MultiScaleEncoder
    encoder_args:
      widths:
      - 16
      - 16
      - 16
      - 16
      depths:
      - 1
      - 1
      - 1
      - 1
    head: balls
    nodes: 20
    weights: null
    links: surface
    triangles: true
    fit_steps: 12
    point_to_sphere_weight: 0.3
    sampling_weight: 0.4
    radius_weight: 0.05
    uniformity_weight: 0.2
    crowding_threshold: 2
    spreading_share: 0.25
    optimiser: muon
    learning_rate: 0.008
    schedule: cosine
data:
  class_path: skelight.datamodules.GeneratedSolids
  init_args:
    train: 7000
    val: 80
    test: 300
    families: null
    points: 256
    sampler: farthest
    remove_outliers: true
    augment: true
    batch_size: 4
    num_workers: 0
    seed: 0
    split_seed: 0
    limit: 4
    cache_dir: null
    graph: null
    turn: null
name: skeleton_point
monitor: val/loss
optimizer: null
lr_scheduler: null
ckpt_path: null
weights_only: null
