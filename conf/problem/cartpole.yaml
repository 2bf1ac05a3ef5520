# @package _global_
# Gymnasium's CartPole-v1: keep a pole upright for 500 steps by pushing its cart left or right.
problem:
  kind: control
  name: cartpole
  episodes: ${suggested.episodes} # every network is trained on the same start states
  test_episodes: 100 # from other start states
  split_seed: 0 # draws the start states
  target_reward: 500 # the mean training reward that ends a run; null for none
generations: ${unless_budget:200}
network:
  hidden: [8]
