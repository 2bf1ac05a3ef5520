# @package _global_
# For experiment=benchmark, written by benchmarks/tune.py.
population: 60
encoding:
  std: 0.5
trainer:
  polish: 5
