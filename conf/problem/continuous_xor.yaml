# @package _global_
# a + b - 2ab on the unit square, with Seiffert's settings.
problem:
  kind: continuous_xor
  rows: 100 # to train on, and as many to test
network:
  hidden: [4]
stop:
  error: 0.01
  stall: 20
