# @package _global_
# The time of a generation and of an iteration. With no early stop, runs are long enough to time.
repeats: 5
workers: 1
stop:
  error: null
  stall: null
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      problem: xor,continuous_xor,iris
      trainer: ga,bp
