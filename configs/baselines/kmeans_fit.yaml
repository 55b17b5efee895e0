# k-means spheres, the paper's initial graph and the fit. Goes after a config, in place of its model.
model:
  class_path: skelight.lightning_modules.MedialBaseline
  init_args:
    method: kmeans
    links: priors
    fit_steps: 12
