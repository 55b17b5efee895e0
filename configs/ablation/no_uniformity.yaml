# Table 3, rows 1 and 2. Goes after a paper/skeleton_point config.
model:
  init_args:
    uniformity_weight: 0.0
