# Table 3, rows 1 and 3. Goes after a paper/skeleton_point config.
model:
  init_args:
    encoder: skelight.nets.PointNetEncoder
