# @package _global_
# For experiment=benchmark, written by benchmarks/tune.py.
population: 60
encoding:
  std: 1.5
mutation:
  std: 0.3
