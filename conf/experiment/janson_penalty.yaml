# @package _global_
# Janson & Frenzel's Figures 3 and 4 and Table 3, on scaled inputs.
defaults:
  - override /problem: cmos
repeats: 30
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      penalty: none,adjacent
