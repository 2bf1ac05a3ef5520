# Later entries win: a problem brings its own defaults, a preset overrides those, and the
# command line overrides everything.
defaults:
  - _self_
  - network: mlp
  - encoding: real
  - selection: roulette
  - crossover: two_point
  - mutation: gaussian
  - penalty: none
  - trainer: ga
  - problem: cmos
  - experiment: null
  - optional tuned: ${experiment}/${trainer} # a trainer's own settings within a preset

population: 50
generations: ${unless_budget:500} # after the first; there is no limit if stop.evaluations is set
elitism: 1 # how many of the best pass on unchanged, on each island
islands: # parts of the GA's population that breed separately
  count: 1
  interval: 20 # generations between migrations
  migrants: 1 # how many of an island's best replace the next island's worst

seed: 0
repeats: 1 # runs with seeds seed, seed+1, ...
workers: null # cores to use; null is all. Results do not depend on it
precision: float64 # or float32, for the search. Reported errors are always float64
resume: false # skip finished runs, and continue those that were cut off
skip_unsuitable: false # in a sweep, leave out a gradient trainer where there is no gradient

loss: squared # or another from docs/losses.md; auto chooses one to suit the target
solve_output: false # true or auto: solve for a linear output layer, and evolve only the rest
ridge: 0 # pulls gradient steps towards small weights, without counting in the fitness

stop:
  error: null # stop at this mean absolute error, as a share of the target's range
  stall: null # stop after this many generations without a gain of `tolerance`
  tolerance: 1e-4 # in RMS error, as a share of the target's range
  evaluations: null # this budget and the next include model selection
  seconds: null

init: # start the search near given weights. Set at most one of weights, run and fit
  weights: null # a list, in chromosome order
  run: null # a run id, `latest`, or an exported model
  fit: false # true starts from a rough curve fit
  # Whether to start from the fit that model selection made. With auto, hybrid and nsga2 do,
  # except in a sweep that compares ways of training.
  selected: auto
  share: 0.2 # of the population that starts there: one exact copy, and the rest with noise
  spread: 0.01 # that noise's largest standard deviation, as a share of each weight's range

network:
  weight_range: 16 # binary and Gray genes span ± this; it bounds real ones if encoding.bounded
  exponent_range: 2 # the same for the weights of product units
  scale_inputs: true
  scale_targets: true
  # Which columns enter product units as x^w: positive, signed or none. Others enter as exp(w·x).
  powers: positive
  # true scales exponents by the spread of ln x, and gives summing units ln x where x is skewed.
  standard_logs: false
  formula: null # your own, such as a*S/(b+S), in place of the layers; a list for several targets
  bounds: null # of that formula's numbers, such as {a: [0, null]}

suggested: # a problem's defaults for keys that only some options have
  crossover_probability: 0.8
  mutation_rate: 0.1 # of Gaussian mutation
  start_std: 5 # of real genes
  polish: 5 # how many individuals the hybrid trainer refines
  episodes: 32 # of the compiled control tasks

tracking:
  uri: null # null is MLFLOW_TRACKING_URI, or else SQLite at runs/mlflow.db
  experiment: gaexp
  sweep: null # a name for these runs; null makes one from the time

hydra: # used only by Hydra's launchers and sweepers
  output_subdir: null
  sweep:
    dir: runs/hydra/${tracking.sweep}
