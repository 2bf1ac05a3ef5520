# @package _global_
# Whether an odd number of bits is set.
problem:
  kind: parity
  bits: 4
network:
  hidden: [8]
  powers: signed
stop:
  error: 0.01
