# @package _global_
# Disease progression from 10 clinical measurements; 442 rows.
problem:
  kind: public
  name: diabetes
  test_fraction: 0.25
  validation_fraction: 0
  split_seed: 0
network:
  hidden: [4]
stop:
  error: 0.01
