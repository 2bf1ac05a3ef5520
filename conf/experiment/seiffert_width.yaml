# @package _global_
# Generations against chromosome length, as the network grows on one problem.
defaults:
  - override /problem: iris
repeats: 20
stop:
  stall: null
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      network.hidden: 3,6,12,24,48
