# @package _global_
# Step units, which have no gradient and so only the GA can train.
repeats: 30
network:
  activation: step
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      problem: xor,iris
