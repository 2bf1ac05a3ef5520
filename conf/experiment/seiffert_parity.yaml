# @package _global_
# Generations against chromosome length, as the problem grows.
defaults:
  - override /problem: parity
repeats: 20
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      problem.bits: 2,3,4,5
