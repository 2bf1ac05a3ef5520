# @package _global_
# Three species of iris, with Seiffert's settings.
problem:
  kind: public
  name: iris
  test_fraction: 0.5
  validation_fraction: 0
  split_seed: 0
  folds: null # cross-validate on this many folds, in place of test_fraction
  fold: null # run only this one of them, from 1
network:
  hidden: [6]
stop:
  error: 0.01
  stall: 20
