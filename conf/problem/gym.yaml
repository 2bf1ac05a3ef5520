# @package _global_
# Any Gymnasium environment. It needs the `gym` extra.
problem:
  kind: gym
  env: null # its name, such as MountainCar-v0; or module:Name-v0, if your module registers it
  options: {} # keyword arguments of gymnasium.make
  steps: null # the most in an episode; null is the environment's own limit, or else 1000
  episodes: 10 # every network is trained on the same seeds
  test_episodes: 100 # from other seeds
  split_seed: 0 # draws the seeds
  threshold: null # the mean test reward that counts as solved; null is the environment's own
  target_reward: auto # the mean training reward that ends a run: 5% above the threshold; or null
generations: ${unless_budget:100}
network:
  hidden: [8]
