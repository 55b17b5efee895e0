# For `validate` and `test`: the shipped weights on real forks. Add --ckpt_path for your own.
model:
  class_path: skelight.lightning_modules.AxisField
  init_args:
    weights: curve
data:
  class_path: skelight.datamodules.Soybean3D
trainer:
  callbacks:
    - class_path: skelight.callbacks.ForkScore
      init_args:
        within: 0.01
