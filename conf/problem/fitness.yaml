# @package _global_
# Your own function, which is handed a network or a population and returns a score to maximise.
problem:
  kind: fitness
  function:
    _target_: null # as module.function; further keys here become its keyword arguments
  inputs: 1 # how many the network has, or a list of their names
  outputs: 1 # likewise
  split_seed: 0 # seeds the function's `rng`, if it takes one
  target_reward: null # the score that ends a run, and counts as solved
generations: ${unless_budget:200}
