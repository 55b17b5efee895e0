# `make demo`: about half a minute of real training on generated solids.
data:
  init_args:
    points: 1000
    train: 120
    val: 9
    test: 9
trainer:
  max_epochs: 4
  default_root_dir: demo
