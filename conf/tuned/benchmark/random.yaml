# @package _global_
# For experiment=benchmark, written by benchmarks/tune.py.
trainer:
  sigma: 0.5
