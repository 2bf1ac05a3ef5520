# @package _global_
# Janson & Frenzel's closing proposal, beside the same gradient methods on their own.
defaults:
  - override /problem: cmos
repeats: 15
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      trainer: bp,hybrid
      trainer.optimizer: gd,lm
