# @package _global_
# For experiment=benchmark, written by benchmarks/tune.py.
population: 60
trainer:
  sigma: 0.1
  variant: shade
