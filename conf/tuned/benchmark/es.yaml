# @package _global_
# For experiment=benchmark, written by benchmarks/tune.py.
population: 20
trainer:
  sigma: 0.1
  sigma_rate: null
