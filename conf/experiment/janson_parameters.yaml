# @package _global_
# Janson & Frenzel's Figures 7 to 10: population against mutation rate.
defaults:
  - override /problem: cmos
  - override /penalty: adjacent
repeats: 30
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      population: 30,100
      mutation.rate: 0.001,0.01
