# @package _global_
# For experiment=benchmark, written by benchmarks/tune.py.
trainer:
  patience: 1
  rewiring: 0.8
population: 20
encoding:
  std: 1.5
