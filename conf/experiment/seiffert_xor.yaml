# @package _global_
# Seiffert's Figure 2. His text says sigmoid, and his Table 1 tanh.
defaults:
  - override /problem: xor
repeats: 50
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      network.activation: sigmoid,tanh
