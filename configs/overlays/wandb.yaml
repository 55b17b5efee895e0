# Also log to Weights & Biases. WANDB_MODE=offline keeps it on this machine.
trainer:
  logger:
    - class_path: lightning.pytorch.loggers.WandbLogger
      init_args:
        project: skelight
        save_dir: runs
