# @package _global_
# Three cultivars from 13 chemical measurements; 178 rows.
problem:
  kind: public
  name: wine
  test_fraction: 0.25
  validation_fraction: 0
  split_seed: 0
  folds: null # cross-validate on this many folds, in place of test_fraction
  fold: null # run only this one of them, from 1
network:
  hidden: [6]
stop:
  error: 0.01
