# @package _global_
problem:
  _target_: workloads.problem
  name: wide
network:
  scale_inputs: false
  scale_targets: false
