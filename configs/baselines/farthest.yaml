# Farthest-point samples. Goes after a config, in place of its model.
model:
  class_path: skelight.lightning_modules.MedialBaseline
  init_args:
    method: farthest
    links: none
    fit_steps: 0
