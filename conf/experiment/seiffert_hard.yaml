# @package _global_
# Stand-ins for Seiffert's microscope data, and two classic traps for backpropagation.
repeats: 20
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      problem: breast_cancer,diabetes,wine,parity,spirals
      trainer: ga,bp
