# @package _global_
# Do islands keep Janson & Frenzel's small populations diverse, and does that lower the error?
defaults:
  - override /problem: cmos
  - override /penalty: adjacent
repeats: 30
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      population: 30,100
      islands.count: 1,5
