# @package _global_
# Gymnasium's Acrobot-v1: swing two links above a line, with a motor only between them.
problem:
  kind: control
  name: acrobot
  episodes: ${suggested.episodes} # every network is trained on the same start states
  test_episodes: 100 # from other start states
  split_seed: 0 # draws the start states
  target_reward: -75 # the mean training reward that ends a run; null for none
generations: ${unless_budget:200}
network:
  hidden: [8]
