# Another method's skeletons, from --model.path. Goes after a config, in place of its model.
model:
  class_path: skelight.lightning_modules.SavedSkeletons
  init_args:
    path: data/point2skeleton.npz
