# Goes after a kernel_cnn config: the graph branch, without the point branch.
model:
  init_args:
    encoder: null
    graph: geodesic
data:
  init_args:
    graph: geodesic
