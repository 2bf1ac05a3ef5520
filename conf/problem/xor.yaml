# @package _global_
# Exclusive or, with Seiffert's settings.
problem:
  kind: xor
network:
  hidden: [2]
stop:
  error: 0.01
  stall: 20
