# @package _global_
# The setting of janson_trap, seeded with a rough curve fit.
defaults:
  - override /problem: cmos
repeats: 30
network:
  scale_inputs: false
  weight_range: 128
  exponent_range: 128
init:
  fit: true
