# Goes after a kernel_cnn config.
model:
  init_args:
    encoder: null
