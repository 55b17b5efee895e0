# Goes after a kernel_cnn config.
model:
  init_args:
    graph: null
data:
  init_args:
    graph: null
