# @package _global_
# Two poles on one cart, with velocities: keep both upright for 100,000 steps.
defaults:
  - override /network: unbiased
problem:
  kind: double_pole
  start_angle: 1 # of the long pole, in degrees
  test_episodes: 10 # with the long pole at other angles, up to that one on either side
  split_seed: 0 # draws those angles
  target_reward: 100000 # the number of steps that ends a run; null for none
population: 10
generations: ${unless_budget:5000}
network:
  hidden: []
suggested:
  start_std: 1
  mutation_rate: 1 # with six weights, the usual rate would leave most children unchanged
