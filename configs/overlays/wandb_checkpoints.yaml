# In place of overlays/wandb: also uploads the best and the last checkpoint, as artifacts.
trainer:
  logger:
    - class_path: lightning.pytorch.loggers.WandbLogger
      init_args:
        project: skelight
        save_dir: runs
        log_model: true
