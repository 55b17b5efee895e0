# k-means spheres. Goes after a config, in place of its model.
model:
  class_path: skelight.lightning_modules.MedialBaseline
  init_args:
    method: kmeans
    links: none
    fit_steps: 0
