# @package _global_
# Janson & Frenzel's flat answer (Figure 3, Table 2): raw inputs, and wide ranges for all weights.
defaults:
  - override /problem: cmos
repeats: 30
network:
  scale_inputs: false
  weight_range: 128
  exponent_range: 128
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      penalty: none,adjacent
