# @package _global_
# Janson & Frenzel's Figure 11: each run is one descent from one random start.
defaults:
  - override /problem: cmos
  - override /trainer: bp
repeats: 50
trainer:
  jogs: 0
  restarts: 0
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      trainer.start: small,range
