# Cuts any config to a run of seconds.
data:
  init_args:
    points: 256
    limit: 8
trainer:
  max_epochs: 2
  log_every_n_steps: 1
