# @package _global_
# Two interlocked spirals.
problem:
  kind: spirals
network:
  hidden: [16, 8]
stop:
  error: 0.01
