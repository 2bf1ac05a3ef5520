# @package _global_
# Diagnosis from 10 statistics of cell nuclei under a microscope; 569 rows.
problem:
  kind: public
  name: breast_cancer
  test_fraction: 0.25
  validation_fraction: 0
  split_seed: 0
network:
  hidden: [6]
stop:
  error: 0.01
