# @package _global_
# For experiment=benchmark, written by benchmarks/tune.py.
trainer:
  optimizer: lm
  start: small
  jog: 1
