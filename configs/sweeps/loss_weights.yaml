# For `wandb sweep`: the four weights of Graph-SENet's Eq. 12, from a tenth to ten times the paper's.
project: skelight
method: bayes
run_cap: 40
# Not the loss, which the weights themselves scale.
metric: {name: val/reconstruction, goal: minimize}
parameters:
  model.point_to_sphere_weight: {distribution: log_uniform_values, min: 0.03, max: 3.0}
  model.sampling_weight: {distribution: log_uniform_values, min: 0.04, max: 4.0}
  model.radius_weight: {distribution: log_uniform_values, min: 0.005, max: 0.5}
  model.uniformity_weight: {distribution: log_uniform_values, min: 0.02, max: 2.0}
command:
  - skelight
  - fit
  - --config=paper/skeleton_point/shapenet
  - --config=overlays/wandb
  - --monitor=val/reconstruction
  - --trainer.max_epochs=12
  - ${args}
