# @package _global_
# For experiment=benchmark, written by benchmarks/tune.py.
population: 10
trainer:
  sigma: 0.03
