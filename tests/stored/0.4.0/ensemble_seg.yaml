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
  - class_path: skelight.callbacks.PartScores
  - class_path: skelight.callbacks.JointError
    init_args:
      millimetres: 1000.0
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
  gradient_clip_val: 5.0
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
  class_path: skelight.lightning_modules.EnsembleSeg
  init_args:
    encoder: skelight.nets.PatchTransformer
    encoder_args:
      width: 32
      depth: 1
    head: votes
    members: 1
    subset: 0.8
    first_member: null
    weights: null
    rule: accuracy_weighted
    joints: votes
    alpha: 0.1
    beta: 1.0
    optimiser: muon
    learning_rate: 0.003
    schedule: cosine
data:
  class_path: skelight.datamodules.GeneratedBodies
  init_args:
    motions: null
    test_subjects:
    - '05'
    val_subjects:
    - '49'
    train: 16000
    val: 90
    test: 600
    conditions:
    - clean
    plain: false
    points: 256
    copies: 1
    face_forward: false
    batch_size: 32
    sampler: farthest
    remove_outliers: true
    augment: false
    num_workers: 0
    seed: 0
    split_seed: 0
    limit: 4
    cache_dir: null
    graph: null
    turn: null
name: ensemble_seg
monitor: val/loss
optimizer: null
lr_scheduler: null
ckpt_path: null
weights_only: null
