# @package _global_
# Seiffert's simple problems: the GA against backpropagation, until the error is 0.01.
repeats: 30
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      problem: xor,continuous_xor,iris
      trainer: ga,bp
