# @package _global_
# Gymnasium's Pendulum-v1: swing a pendulum up with a weak motor, and hold it there.
problem:
  kind: control
  name: pendulum
  episodes: ${suggested.episodes} # every network is trained on the same start states
  test_episodes: 100 # from other start states
  split_seed: 0 # draws the start states
  target_reward: -140 # the mean training reward that ends a run; null for none
generations: ${unless_budget:200}
network:
  hidden: [8]
